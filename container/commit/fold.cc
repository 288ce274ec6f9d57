#include "container/commit/fold.h"

#include "container/base/fail.h"
#include "container/naming/names.h"

namespace seqfs {
namespace {

constexpr uint64_t kRecentChanges = 256;

class Folder {
 public:
  Folder(Tree& tree, bool more_to_come)
      : tree_(tree), base_(tree.base()), stage_(base_), more_to_come_(more_to_come) {}

  Folded Run() && {
    for (const Tree::Shadowed& row : tree_.shadowed()) Shadow(row);
    for (const Inode* inode : tree_.ChangedInodesWithStoredLinks()) {
      linked_[inode->entry.attributes.inode] = {inode, 0};
    }
    if (const Inode* root = tree_.ChangedRoot()) Place({}, root->entry, root, {});
    while (!unplaced_.empty()) {
      const Directory next = std::move(unplaced_.back());
      unplaced_.pop_back();
      PlaceChildren(next.path, next.inode, next.origin);
    }
    PlaceRemainingLinks();

    Manifest& manifest = stage_.manifest();
    manifest.next_inode = tree_.next_inode();
    for (PartInfo& part : manifest.parts) part.live_records += live_changes_[part.id];
    Progress progress("storing", work_, base_.files().task);
    for (Sorter* items : {&settled_, &recent_}) {
      RecordPump pump(base_, inodes_, stage_, NewParts(stage_), progress);
      for (const auto rows = items->Finish(); rows->Next();)
        pump.Add(Unpack<PendingRecord>(rows->value()));
      for (PartInfo& part : pump.Finish()) manifest.parts.push_back(std::move(part));
    }
    return {stage_.Finish(), std::move(homes_)};
  }

 private:
  struct Linked {
    const Inode* inode;
    uint32_t names_placed;
  };

  struct Directory {
    std::string path;
    const Inode* inode;
    std::optional<std::string> origin;
  };

  void Shadow(const Tree::Shadowed& row) {
    stage_.RemoveRow(row.key);
    if (row.part != 0) --live_changes_[row.part];
    if (row.links > 1) shadowed_links_.insert(row.key);
  }

  // For a stored row that the tree has not touched, but whose place or file has changed.
  void Replace(std::string_view old_path, const std::string& path, const Entry& stored) {
    Shadow({RowKey(old_path), stored.record ? stored.record->part : 0, stored.attributes.links});
    const auto link =
        stored.attributes.links > 1 ? linked_.find(stored.attributes.inode) : linked_.end();
    const Inode* inode = link != linked_.end() ? link->second.inode : nullptr;
    Place(path, inode != nullptr ? inode->entry : stored, inode, std::string(old_path));
  }

  // Gives `path` its row. A directory has its stored children under the inode's origin, or if it
  // is unchanged under `old_path`.
  void Place(const std::string& path, const Entry& entry, const Inode* inode,
             const std::optional<std::string>& old_path) {
    if (entry.record || entry.attributes.IsRegular()) {
      PlaceRecord(path, entry, inode);
    } else {
      stage_.SetRow(RowKey(path), entry);
    }
    if (inode != nullptr &&
        (inode->stored_links > 1 || entry.attributes.links > 1 || !tree_.NameOfNode(inode->node)) &&
        !path.empty()) {
      homes_[inode->node] = path;
      if (inode->stored_links > 1) ++linked_[entry.attributes.inode].names_placed;
    }
    if (entry.attributes.IsDirectory()) {
      unplaced_.push_back({path, inode, inode != nullptr ? inode->origin : old_path});
    }
  }

  void PlaceChildren(const std::string& path, const Inode* directory,
                     const std::optional<std::string>& origin) {
    if (origin && *origin != path) {
      base_.List(*origin, {}, [&](std::string_view name, Entry& stored) {
        if (directory == nullptr || !directory->children.contains(name)) {
          Replace(JoinPath(*origin, name), JoinPath(path, name), stored);
        }
        return true;
      });
    }
    if (directory == nullptr) return;
    for (const auto& [name, child] : directory->children) {
      if (child != nullptr) Place(JoinPath(path, name), child->entry, child, {});
    }
  }

  void PlaceRecord(const std::string& path, const Entry& entry, const Inode* inode) {
    const bool is_directory = entry.attributes.IsDirectory();
    const bool has_stored_content = inode == nullptr || inode->HasStoredContent();
    auto before = base_.catalog().Find(DirectoryOf(path), NameOf(path));
    if (before && (!before->record || before->attributes.IsDirectory() != is_directory)) {
      before.reset();
    }
    PendingRecord item{.row = RowKey(path), .key = {}, .entry = entry};
    if (before && has_stored_content && before->attributes.inode == entry.attributes.inode) {
      ++live_changes_[before->record->part];
      item.entry.record = std::move(before->record);
      return stage_.SetRow(item.row, item.entry);
    }
    if (before) {  // The key belongs to the name, and so does the place among the records.
      const Record& old = *before->record;
      item.key = old.key;
      item.replaces = base_.InfoOf(old.part).is_staged ? old.replaces : old.number;
    } else if (auto key = KeyOfPath(base_.key_class(), is_directory ? path + '/' : path)) {
      item.key = std::move(*key);
    } else {
      Fail(EINVAL, "{}: not a key of class {}; rename it", path, base_.manifest().model.key_class);
    }
    if (!has_stored_content) {
      inodes_.push_back(inode);
      item.inode = inodes_.size();
    }
    work_ += WorkOf(item);
    const bool is_recent = more_to_come_ && inode != nullptr &&
                           inode->last_change + kRecentChanges > tree_.change_count();
    (is_recent ? recent_ : settled_)
        .Add(SortKeyOf(item, base_.key_class(), RecordOrder::kKeyThenPlace), Pack(item));
  }

  // The catalog cannot be searched by inode, so other names of a changed file take a full pass.
  void PlaceRemainingLinks() {
    absl::erase_if(linked_, [](const auto& link) {
      return link.second.names_placed >= link.second.inode->entry.attributes.links;
    });
    if (linked_.empty()) return;
    Entry stored;
    for (const auto rows = base_.catalog().Rows(); rows->Next();) {
      Unpacker{rows->value()}(stored);
      if (stored.attributes.links > 1 && linked_.contains(stored.attributes.inode) &&
          !shadowed_links_.contains(std::string(rows->key()))) {
        const std::string path = RowPath(rows->key());
        Replace(path, path, stored);
      }
    }
  }

  Tree& tree_;
  const Snapshot& base_;
  Stage stage_;
  const bool more_to_come_;
  // Directories whose children are still to be placed. A tree may be too deep to recurse over.
  std::vector<Directory> unplaced_;
  Sorter settled_;
  Sorter recent_;
  uint64_t work_ = 0;
  std::vector<const Inode*> inodes_;
  absl::flat_hash_map<uint64_t, int64_t> live_changes_;  // By part.
  absl::flat_hash_map<uint64_t, Linked> linked_;         // By inode number.
  absl::flat_hash_set<std::string> shadowed_links_;
  Tree::Homes homes_;
};

}  // namespace

RecordPump::Target NewParts(Stage& stage) {
  const Manifest& manifest = stage.manifest();
  const auto open_part = [&stage] { return stage.NewPart(); };
  const bool may_split = stage.layout().shape == Shape::kFolder;
  return {manifest.model, open_part, may_split ? manifest.part_size : UINT64_MAX};
}

Folded Fold(Tree& tree, bool more_to_come) { return Folder(tree, more_to_come).Run(); }

}  // namespace seqfs
