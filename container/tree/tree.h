#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "container/snapshot/snapshot.h"
#include "container/tree/node_table.h"

namespace seqfs {

// The files of a container: a snapshot, and over it the changes that the journal holds. The changed
// inodes form a tree from the root.
//
// Any number of threads may call the reading methods and Release. A changing method needs the
// readers kept out.
class Tree {
 public:
  // A row of the snapshot that a changed inode, or its removal, has replaced.
  struct Shadowed {
    std::string key;
    uint64_t part;  // 0 without a record.
    uint32_t links;
  };

  // What a change refers to, where it has such a field.
  struct Operands {
    Inode* subject = nullptr;
    Inode* replaced = nullptr;
    Inode* parent = nullptr;
    Inode* new_parent = nullptr;
  };

  // A path for each changed inode with several names.
  using Homes = absl::flat_hash_map<NodeId, std::string>;

  explicit Tree(std::shared_ptr<const Snapshot> base) : base_(std::move(base)) {}

  [[nodiscard]] const Snapshot& base() const { return *base_; }
  [[nodiscard]] const std::shared_ptr<const Snapshot>& shared_base() const { return base_; }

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

  // For folding the changes into a new snapshot. No changing method may run meanwhile.
  [[nodiscard]] const Inode* ChangedRoot();
  [[nodiscard]] const std::vector<Shadowed>& shadowed() const { return shadowed_; }
  [[nodiscard]] std::vector<const Inode*> ChangedInodesWithStoredLinks();
  [[nodiscard]] size_t changed_count() const { return changed_.size(); }
  [[nodiscard]] uint64_t change_count() const { return change_count_; }
  [[nodiscard]] uint64_t next_inode() const;
  void PinOrphans();

  // Takes a snapshot that has the same files as the present one, and those that were admitted.
  void ReplaceBase(std::shared_ptr<const Snapshot> base) { base_ = std::move(base); }
  // Takes a snapshot that includes the changes, and forgets them.
  void Rebase(std::shared_ptr<const Snapshot> base, const Homes& homes);

 private:
  // Where a node's state is: in `changed`, or else in the snapshot under `directory` and `name`.
  struct Place {
    Inode* changed = nullptr;
    std::string directory{};
    std::string name{};
  };

  Place PlaceOf(NodeId id);
  Entry StoredEntry(const Place& place) const;
  // A directory's changed state, and its path in the snapshot if it is there.
  std::pair<Inode*, std::optional<std::string>> OpenDirectory(NodeId id);
  const Inode* ChangedLink(const Attributes& stored);
  Node Intern(NodeId parent, std::string_view name, const Attributes& attributes);
  Inode& Adopt(NodeId id, Entry entry);
  Inode& TouchInPlace(NodeId id, Inode* parent);
  void Shadow(Inode& directory, std::string_view name, const Entry& stored, Inode& inode);
  void RemoveName(Inode& directory, std::string_view name, Inode& inode, Time time);
  void Rehome(NodeId id, std::string_view path);

  std::shared_ptr<const Snapshot> base_;
  std::vector<Shadowed> shadowed_;
  absl::flat_hash_set<NodeId> changed_;  // Each with a hold; orphans are not among them.
  absl::flat_hash_set<NodeId> orphans_;  // Some may be gone.
  uint64_t change_count_ = 0;
  uint64_t highest_inode_ = 0;

  std::mutex mutex_;  // Guards the table, since readers add to it. Never held during I/O.
  NodeTable nodes_;
};

}  // namespace seqfs
