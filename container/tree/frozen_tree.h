#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "container/snapshot/snapshot.h"
#include "container/tree/inode.h"

namespace seqfs {

using InodesByNode = absl::flat_hash_map<NodeId, std::unique_ptr<Inode>>;

// The changes that a Tree has gathered between two freezes. Nothing changes them any more, so they
// can be stored with no lock held.
struct FrozenChanges {
  InodesByNode inodes;
  const Inode* root = nullptr;  // The others form a tree from here. Null if there are none.
  // The keys of the rows below that these inodes, or their removal, have replaced.
  std::vector<std::string> replaced_rows;
  // The inodes that have several names below, by inode number. Those names all lead to them.
  absl::flat_hash_map<uint64_t, const Inode*> hard_linked;
  uint64_t next_inode = 0;
  uint64_t change_count = 0;  // As in Tree.
};

// The files as they were at the last freeze: a snapshot, and over it any frozen changes that are
// not stored yet. Immutable and thread-safe.
class FrozenTree {
 public:
  // A file, and the way to its content. It lasts as long as the tree.
  struct Found {
    // The range lies within the file.
    void Read(uint64_t offset, std::span<char> out) const;

    Entry entry;
    const Inode* changed;     // Null if the file is as the snapshot has it.
    const FrozenTree* below;  // The tree under `changed`, or else the one of the bare snapshot.
  };

  explicit FrozenTree(std::shared_ptr<const Snapshot> snapshot) : snapshot_(std::move(snapshot)) {}
  FrozenTree(std::shared_ptr<const FrozenTree> below, std::shared_ptr<const FrozenChanges> changes)
      : snapshot_(below->snapshot_), below_(std::move(below)), changes_(std::move(changes)) {}

  [[nodiscard]] const Snapshot& snapshot() const { return *snapshot_; }
  [[nodiscard]] const std::shared_ptr<const Snapshot>& shared_snapshot() const { return snapshot_; }
  // Oldest first. There are several only after a fold or a commit has failed.
  [[nodiscard]] std::vector<std::shared_ptr<const FrozenChanges>> layers() const;
  // The same changes over another snapshot, which has the same files as this one's.
  [[nodiscard]] std::shared_ptr<const FrozenTree> Over(
      std::shared_ptr<const Snapshot> snapshot) const;

  // The root is the empty name in the empty directory.
  [[nodiscard]] std::optional<Found> Find(std::string_view directory, std::string_view name) const;
  // Throws DamageError unless there is a regular file of that size.
  [[nodiscard]] Found FileAt(std::string_view path, uint64_t size) const;
  // Visits the names after `after`, in byte order.
  void List(std::string_view directory, std::string_view after, EntryVisitor visit) const;

 private:
  // The directory's changed state if it has one, and its path below if it is there.
  [[nodiscard]] std::pair<const Inode*, std::optional<std::string>> OpenDirectory(
      std::string_view path) const;
  [[nodiscard]] const Inode* ChangedLink(const Attributes& below) const;

  std::shared_ptr<const Snapshot> snapshot_;
  // Both are null for a bare snapshot.
  std::shared_ptr<const FrozenTree> below_;
  std::shared_ptr<const FrozenChanges> changes_;
};

// Gets a name, with its changed state or else with its entry below. Returns false to stop.
using OverlayVisitor =
    absl::FunctionRef<bool(std::string_view name, const Inode* changed, Entry* below)>;

// Lists a directory whose changed state is `changed`, which may be null, and which is at `origin`
// in `below` if it is there at all.
void ListOverlaid(const Inode* changed, const FrozenTree& below,
                  const std::optional<std::string>& origin, std::string_view after,
                  OverlayVisitor visit);

}  // namespace seqfs
