#include "container/tree/replay.h"

#include "container/base/fail.h"

namespace seqfs {
namespace {

using Kind = Change::Kind;

class Replayer {
 public:
  Replayer(JournalReader& journal, Tree& tree) : journal_(journal), tree_(tree) {}

  Replayed Run() && {
    while (const auto step = journal_.Next()) {
      if (step->lost > 0) NoteLoss(*step);
      result_.last_serial = std::max(result_.last_serial, step->change.subject);
      // In a sound journal every change fits.
      if (!Apply(step->change, step->data) && result_.faults.empty()) AddFault(*step);
    }
    for (const auto& [serial, inode] : inodes_) {
      if (inode->entry.attributes.IsRegular() && suspects_.contains(serial)) {
        inode->is_suspect = true;
        // Nobody would try to read an empty file.
        if (inode->entry.attributes.size == 0) inode->Resize(1);
      }
      if (journal_.successor() != 0) inode->serial = 0;  // The next file has serials of its own.
      tree_.Release(inode->node, 1);
    }
    return std::move(result_);
  }

 private:
  void AddFault(const JournalReader::Step& step) {
    result_.faults.push_back(fmt::format("{}: damaged before offset {}; some changes are lost",
                                         journal_.path(), step.data.record.offset));
  }

  void NoteLoss(const JournalReader::Step& step) {
    AddFault(step);
    suspects_.insert({step.lookback.previous_subject, step.lookback.previous_replaced});
    if (step.lost == 1) return;
    for (const auto& [serial, inode] : inodes_) suspects_.insert(serial);
  }

  void Bind(Serial serial, Inode& inode) {
    if (!inodes_.try_emplace(serial, &inode).second) return;
    inode.serial = serial;
    tree_.Hold(inode.node);
  }

  // Makes up a file of type `mode` if the serial's own record was lost.
  Inode* Resolve(Serial serial, uint32_t mode) {
    if (serial == kRootSerial) return &tree_.Touch(kRootNode);
    if (const auto found = inodes_.find(serial); found != inodes_.end()) {
      return found->second->IsOrphan() ? nullptr : found->second;
    }
    Inode& root = tree_.Touch(kRootNode);
    std::string name = fmt::format("lost-{}", serial);
    while (tree_.TouchChild(root, name) != nullptr) name += '_';
    const uint32_t type = S_ISDIR(mode) ? S_IFDIR : S_IFREG;
    const Attributes& like = root.entry.attributes;
    Inode* inode = tree_.Apply({.kind = Kind::kCreate,
                                .subject = serial,
                                .name = name,
                                .attributes = {.inode = tree_.next_inode() + kInodeGap,
                                               .mode = type | S_IRWXU,
                                               .uid = like.uid,
                                               .gid = like.gid},
                                .time = like.mtime},
                               {.parent = &root}, {});
    suspects_.insert(serial);
    Bind(serial, *inode);
    return inode;
  }

  Inode* Directory(Serial serial) {
    Inode* inode = Resolve(serial, S_IFDIR);
    return inode != nullptr && inode->entry.attributes.IsDirectory() ? inode : nullptr;
  }

  bool IsRemovable(const Inode& inode) {
    bool is_empty = true;
    if (inode.entry.attributes.IsDirectory()) {
      tree_.List(inode.node, {}, [&](const Listed&) { return is_empty = false; });
    }
    return is_empty;
  }

  bool IsWithin(NodeId node, NodeId directory) {
    for (auto above = std::optional(NodeName{node}); above;
         above = tree_.NameOfNode(above->parent)) {
      if (above->parent == directory) return true;
    }
    return false;
  }

  // False if the change does not fit the tree, because one before it was lost.
  bool Apply(const Change& change, const JournalData& data) {
    if (change.kind == Kind::kMark || change.kind == Kind::kContinue) return true;
    if (change.kind == Kind::kSet || change.kind == Kind::kWrite) return ApplyToFile(change, data);

    Tree::Operands operands{.parent = Directory(change.parent)};
    if (operands.parent == nullptr) return false;
    Inode* named = tree_.TouchChild(*operands.parent, change.name);
    if (change.kind == Kind::kBind) {
      if (named != nullptr) Bind(change.subject, *named);
      return named != nullptr;
    }
    if (change.kind == Kind::kCreate || change.kind == Kind::kLink) {
      if (named != nullptr) {  // Its removal was lost.
        if (!IsRemovable(*named)) return false;
        tree_.Apply({.kind = Kind::kRemove, .name = change.name, .time = change.time},
                    {.subject = named, .parent = operands.parent}, {});
      }
      if (change.kind == Kind::kLink) {
        operands.subject = Resolve(change.subject, S_IFREG);
        if (operands.subject == nullptr) return false;
      }
      Bind(change.subject, *tree_.Apply(change, operands, data));
      return named == nullptr;
    }
    operands.subject = named;
    if (change.kind == Kind::kRename) {
      operands.new_parent = Directory(change.new_parent);
      if (named == nullptr || operands.new_parent == nullptr ||
          IsWithin(operands.new_parent->node, named->node)) {
        suspects_.insert(change.replaced);
        return false;
      }
      operands.replaced = tree_.TouchChild(*operands.new_parent, change.new_name);
      if (operands.replaced != nullptr &&
          (operands.replaced == named || !IsRemovable(*operands.replaced))) {
        return false;
      }
    } else if (change.kind != Kind::kRemove || named == nullptr || !IsRemovable(*named)) {
      return false;
    }
    tree_.Apply(change, operands, data);
    return true;
  }

  bool ApplyToFile(const Change& change, const JournalData& data) {
    if (change.subject == 0) return true;  // To a file that was open but had no name.
    const uint32_t type = change.kind == Kind::kSet ? change.attributes.mode & S_IFMT : S_IFREG;
    Inode* inode = Resolve(change.subject, type);
    if (inode == nullptr || (inode->entry.attributes.mode & S_IFMT) != type) return false;
    tree_.Apply(change, {.subject = inode}, data);
    return true;
  }

  // Clear of the inode numbers that later records give out.
  static constexpr uint64_t kInodeGap = uint64_t{1} << 24;

  JournalReader& journal_;
  Tree& tree_;
  absl::flat_hash_map<Serial, Inode*> inodes_;  // Each with a hold.
  absl::flat_hash_set<Serial> suspects_;
  Replayed result_;
};

}  // namespace

Replayed Replay(JournalReader& file, Tree& tree) { return Replayer(file, tree).Run(); }

Replayed Replay(JournalChain& journal, Tree& tree) {
  Replayed all;
  do {
    const Replayed one = Replay(journal.current(), tree);
    all.last_serial = one.last_serial;
    all.faults.insert(all.faults.end(), one.faults.begin(), one.faults.end());
  } while (journal.Advance());
  if (!journal.breach().empty()) {
    all.faults.push_back(journal.breach() + "; the newest changes are not shown");
  }
  return all;
}

}  // namespace seqfs
