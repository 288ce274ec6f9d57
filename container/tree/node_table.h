#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "container/tree/frozen_tree.h"
#include "container/tree/name_arena.h"

namespace seqfs {

// The files that someone holds. An unchanged file is remembered by nothing but its name, so a
// commit need not touch it. One thread at a time.
class NodeTable {
 public:
  NodeTable();
  NodeTable(const NodeTable&) = delete;
  NodeTable& operator=(const NodeTable&) = delete;

  // These throw if nobody holds `id`. The parent is 0 for the root, and for a file that has lost
  // the name that it was known by.
  [[nodiscard]] NodeId Parent(NodeId id) const { return Held(id).parent; }
  [[nodiscard]] std::string_view NameOf(NodeId id) const { return names_.Get(Held(id).name); }
  [[nodiscard]] bool IsDirectory(NodeId id) const { return Held(id).is_directory != 0; }
  [[nodiscard]] uint32_t GenerationOf(NodeId id) const { return Held(id).generation; }
  [[nodiscard]] uint32_t HoldsOn(NodeId id) const { return Held(id).holds; }
  void Hold(NodeId id);

  [[nodiscard]] Inode* Changed(NodeId id) const;  // Null if it has not changed.
  void SetChanged(NodeId id, std::unique_ptr<Inode> inode);
  [[nodiscard]] const InodesByNode& changed() const { return changed_; }
  InodesByNode TakeChanged() { return std::exchange(changed_, {}); }
  [[nodiscard]] NodeId end() const { return static_cast<NodeId>(slots_.size()); }
  [[nodiscard]] bool IsHeld(NodeId id) const { return id < slots_.size() && slots_[id].holds > 0; }

  // Holds the node for a name, making it if need be. All names of one file share a node.
  NodeId Intern(NodeId parent, std::string_view name, const Attributes& attributes);
  void Release(NodeId id, uint64_t count);

  // With `parent` 0, takes the node's name away.
  void SetName(NodeId id, NodeId parent, std::string_view name);
  // Records whether the catalog has several names for the node.
  void SetLinked(NodeId id, const Attributes& attributes);
  void ForgetLink(NodeId id);
  // 0 unless the file has several stored names and a node.
  [[nodiscard]] NodeId FindLinked(const Attributes& attributes) const;

 private:
  struct Slot {
    NodeId parent = 0;
    NameArena::Handle name = 0;
    uint32_t holds : 31 = 0;
    uint32_t is_directory : 1 = 0;
    uint32_t generation = 0;  // Counts the files that have had this slot before.
  };

  using Name = std::pair<NodeId, std::string_view>;

  // Lets a set of bare ids be searched by name.
  struct ByName {
    using is_transparent = void;

    [[nodiscard]] static Name Of(const Name& name) { return name; }
    [[nodiscard]] Name Of(NodeId id) const {
      return {table->slots_[id].parent, table->names_.Get(table->slots_[id].name)};
    }
    size_t operator()(const auto& key) const { return absl::Hash<Name>()(Of(key)); }
    bool operator()(const auto& a, const auto& b) const { return Of(a) == Of(b); }

    const NodeTable* table;
  };

  [[nodiscard]] const Slot& Held(NodeId id) const;

  std::deque<Slot> slots_;
  NameArena names_;
  InodesByNode changed_;
  std::vector<NodeId> free_;
  absl::flat_hash_set<NodeId, ByName, ByName> named_;
  absl::flat_hash_map<uint64_t, NodeId> linked_nodes_;
  absl::flat_hash_map<NodeId, uint64_t> linked_inodes_;
};

}  // namespace seqfs
