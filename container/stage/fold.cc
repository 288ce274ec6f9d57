#include "container/stage/fold.h"

#include "container/base/fail.h"
#include "container/naming/names.h"
#include "container/stage/record_pump.h"

namespace seqfs {
namespace {

constexpr uint64_t kRecentChanges = 256;

class ChangeStager {
 public:
  ChangeStager(const std::shared_ptr<const Snapshot>& base, const FrozenChanges& changes,
               FoldOccasion occasion)
      : base_(*base), below_(base), changes_(changes), occasion_(occasion), stage_(base_) {}

  std::shared_ptr<Snapshot> Run() && {
    for (const std::string& key : changes_.replaced_rows) {
      // The row may be gone if the names have been rebuilt since.
      const auto stored = base_.catalog().Find(RowDirectory(key), RowName(key));
      if (stored) RemoveRow(key, *stored);
    }
    for (const auto& [number, inode] : changes_.hard_linked) linked_[number] = {inode, 0};
    if (const Inode* root = changes_.root) Place({}, root->entry, root, {});
    while (!unplaced_.empty()) {
      const Directory next = std::move(unplaced_.back());
      unplaced_.pop_back();
      PlaceChildren(next.path, next.inode, next.origin);
    }
    PlaceRemainingLinks();

    Manifest& manifest = stage_.manifest();
    manifest.next_inode = std::max(manifest.next_inode, changes_.next_inode);
    for (PartInfo& part : manifest.parts) {
      part.live_records -= deaths_[part.id].records;
      if (part.is_staged) part.dead_weight += deaths_[part.id].weight;
    }
    Progress progress("storing", work_, base_.files().task);
    for (Sorter* records : {&settled_, &recent_}) Store(*records, progress);
    return stage_.Finish();
  }

 private:
  struct Linked {
    const Inode* inode;
    uint32_t names_placed;
  };

  // The records of one part that the changes leave without a row.
  struct Deaths {
    uint64_t records = 0;
    uint64_t weight = 0;
  };

  // A record waits in a sorter with its place in `rewritten_`, if its content has changed.
  using Waiting = std::pair<PendingRecord, std::optional<size_t>>;

  struct Directory {
    std::string path;
    const Inode* inode;
    std::optional<std::string> origin;
  };

  void Store(Sorter& records, Progress& progress) {
    RecordPump pump(base_, stage_, NewParts(stage_), progress);
    for (const auto rows = records.Finish(); rows->Next();) {
      auto [record, place] = Unpack<Waiting>(rows->value());
      if (place) {
        record.new_content = [this, inode = rewritten_[*place]](uint64_t at, std::span<char> out) {
          inode->Read(below_, at, out);
        };
      }
      pump.Add(std::move(record));
    }
    for (PartInfo& part : pump.Finish()) stage_.manifest().parts.push_back(std::move(part));
  }

  void RemoveRow(const std::string& key, const Entry& stored) {
    stage_.RemoveRow(key, stored);
    if (stored.record) {
      ++deaths_[stored.record->part].records;
      deaths_[stored.record->part].weight += WeightOf(stored);
    }
    if (stored.attributes.links > 1) removed_links_.insert(key);
  }

  // For a stored row that the tree has not touched, but whose place or file has changed.
  void Replace(std::string_view old_path, const std::string& path, const Entry& stored) {
    RemoveRow(RowKey(old_path), stored);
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
    if (inode != nullptr && inode->stored_links > 1) ++linked_[entry.attributes.inode].names_placed;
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
      --deaths_[before->record->part].records;
      deaths_[before->record->part].weight -= WeightOf(*before);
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
    std::optional<size_t> place;
    if (!has_stored_content) {
      place = rewritten_.size();
      rewritten_.push_back(inode);
    } else if (inode != nullptr) {
      item.entry.record = RecordAt(*inode->origin);
    }
    work_ += WeightOf(entry);
    const bool is_recent = occasion_ == FoldOccasion::kMoreToCome && inode != nullptr &&
                           inode->last_change + kRecentChanges > changes_.change_count;
    (is_recent ? recent_ : settled_)
        .Add(SortKeyOf(item, base_.key_class(), RecordOrder::kKeyThenPlace), Pack(item, place));
  }

  [[nodiscard]] Record RecordAt(const std::string& path) const {
    auto stored = base_.catalog().Find(DirectoryOf(path), NameOf(path));
    if (!stored || !stored->record) {
      FailDamaged("{}: the earlier content of {} is lost", base_.layout().path, path);
    }
    return std::move(*stored->record);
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
          !removed_links_.contains(std::string(rows->key()))) {
        const std::string path = RowPath(rows->key());
        Replace(path, path, stored);
      }
    }
  }

  const Snapshot& base_;
  const FrozenTree below_;
  const FrozenChanges& changes_;
  const FoldOccasion occasion_;
  Stage stage_;
  // Directories whose children are still to be placed. A tree may be too deep to recurse over.
  std::vector<Directory> unplaced_;
  Sorter settled_;
  Sorter recent_;
  uint64_t work_ = 0;
  std::vector<const Inode*> rewritten_;
  absl::flat_hash_map<uint64_t, Deaths> deaths_;  // By part.
  absl::flat_hash_map<uint64_t, Linked> linked_;  // By inode number.
  absl::flat_hash_set<std::string> removed_links_;
};

}  // namespace

std::shared_ptr<Snapshot> Fold(const std::shared_ptr<const Snapshot>& base,
                               const FrozenChanges& changes, FoldOccasion occasion) {
  return ChangeStager(base, changes, occasion).Run();
}

}  // namespace seqfs
