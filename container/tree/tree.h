#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "container/snapshot/snapshot.h"
#include "container/tree/node_table.h"

namespace seqfs {

// The files of a container: a frozen tree, which is its base, and over that the changes since the
// last freeze. The changed inodes form a tree from the root.
//
// Any number of threads may call the reading methods and Release. A changing method needs the
// readers kept out.
class Tree {
 public:
  // What a change refers to, where it has such a field.
  struct Operands {
    Inode* subject = nullptr;
    Inode* replaced = nullptr;
    Inode* parent = nullptr;
    Inode* new_parent = nullptr;
  };

  // A held file that has not changed, and its place in the base.
  struct BaseNode {
    uint32_t generation;
    bool is_directory;
    std::string directory;
    std::string name;
  };

  explicit Tree(std::shared_ptr<const Snapshot> snapshot)
      : base_(std::make_shared<FrozenTree>(std::move(snapshot))) {}

  [[nodiscard]] const std::shared_ptr<const FrozenTree>& base() const { return base_; }
  [[nodiscard]] const Snapshot& snapshot() const { return base_->snapshot(); }

  // Reading.
  std::optional<Node> Lookup(NodeId directory, std::string_view name);
  void List(NodeId directory, std::string_view after, const ListVisitor& visit);
  Entry Describe(NodeId id);
  size_t Read(NodeId id, uint64_t offset, std::span<char> out);
  void Release(NodeId id, uint64_t count);
  // The name that a node is known by. Empty for the root, an orphan, or a node that is not held.
  std::optional<NodeName> NameOfNode(NodeId id);
  NodeId NodeLimit();
  // The levels between a node and the root, whose own depth is 0.
  size_t DepthOf(NodeId id);
  // Whether a directory has directories more than `levels` below it. It may list them all.
  bool IsTallerThan(NodeId directory, size_t levels);

  // Makes a file ready to be changed, which nobody can see. These may fail; Apply does not.
  Inode& Touch(NodeId id);
  Inode* TouchChild(Inode& directory, std::string_view name);  // Null if there is none.
  // Carries out a change that was checked, with operands that were touched. Returns the subject,
  // which is gone after a removal unless somebody holds it.
  Inode* Apply(const Change& change, const Operands& operands, const JournalData& data);
  // For a new file that will come with the next base.
  void NoteAdmitted(Inode& directory, const Attributes& file);
  void Hold(NodeId id);
  // Adds a hold for the receiver of the result.
  Node Hold(const Inode& inode);
  // Lets a suspect file be read as far as the journal has it.
  void ClearSuspicion(NodeId id);

  [[nodiscard]] const Inode* ChangedRoot();
  // The inodes and the replaced names that are kept in memory since the last freeze.
  [[nodiscard]] size_t changed_count() const { return changed_count_ + replaced_rows_.size(); }
  // All changes that were ever applied.
  [[nodiscard]] uint64_t change_count() const { return change_count_; }
  [[nodiscard]] uint64_t next_inode() const;
  void NoteInodesUsedBelow(uint64_t next) { highest_inode_ = next - 1; }

  // Does the part of a freeze that may fail, and has to come right before it. Nobody can see it.
  void PrepareFreeze();
  // Moves the changes into the base, in a time that does not grow with their number. The caller
  // then has to give the result to ReleaseFrozen, which may run beside any other call.
  std::shared_ptr<const FrozenChanges> Freeze();
  void ReleaseFrozen(const FrozenChanges& changes);
  // Takes a base that has the same files as the present one, and those that were admitted. Returns
  // the old one, which may take a while to destroy.
  std::shared_ptr<const FrozenTree> ReplaceBase(std::shared_ptr<const FrozenTree> base);

  // For moving to a base with other files. Empty if the node is not held, has changed or has lost
  // its name, and if its generation is `known`.
  std::optional<BaseNode> AsBaseNode(NodeId id, std::optional<uint32_t> known);
  // Takes the name from a node, if it still has that generation; it gives ESTALE from then on.
  bool MakeStale(NodeId id, uint32_t generation);

 private:
  // Where a node's state is: in `changed`, or else in the base under `directory` and `name`.
  struct Place {
    Inode* changed = nullptr;
    std::string directory{};
    std::string name{};
  };

  Place PlaceOf(NodeId id);
  Place PlaceOfLocked(NodeId id) const;
  FrozenTree::Found FindInBase(const Place& place) const;
  // A directory's changed state, and its path in the base if it is there.
  std::pair<Inode*, std::optional<std::string>> OpenDirectory(NodeId id);
  const Inode* ChangedLink(const Attributes& stored);
  Node Intern(NodeId parent, std::string_view name, const Attributes& attributes);
  Inode& Adopt(NodeId id, Entry entry, std::optional<std::string> origin);
  Inode& TouchInPlace(NodeId id, Inode* parent);
  void Shadow(Inode& directory, std::string_view name, Inode& inode);
  void RemoveName(Inode& directory, std::string_view name, Inode& inode, Time time);
  void NameHardLinks();

  std::shared_ptr<const FrozenTree> base_;
  std::vector<std::string> replaced_rows_;  // As in FrozenChanges.
  size_t changed_count_ = 0;                // Each changed inode that is no orphan has a hold.
  // Some of the nodes in these two sets may be gone.
  absl::flat_hash_set<NodeId> orphans_;
  absl::flat_hash_set<NodeId> hard_linked_;  // Changed inodes that have had several names.
  uint64_t change_count_ = 0;
  uint64_t highest_inode_ = 0;

  std::mutex mutex_;  // Guards the table, since readers add to it. Never held during I/O.
  NodeTable nodes_;
};

}  // namespace seqfs
