#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "container/tree/inode.h"

namespace seqfs {

// The files that someone holds. An unchanged file is remembered by nothing but its name, so a
// commit need not touch it. One thread at a time.
class NodeTable {
 public:
  struct Slot {
    NodeId parent = 0;  // 0 for the root, and for a file that has lost the name it was known by.
    uint32_t holds : 31 = 0;
    uint32_t is_directory : 1 = 0;
    std::string name;
    std::unique_ptr<Inode> changed;
  };

  NodeTable();
  NodeTable(const NodeTable&) = delete;
  NodeTable& operator=(const NodeTable&) = delete;

  // Throws if nobody holds `id`.
  Slot& operator[](NodeId id);
  [[nodiscard]] NodeId end() const { return static_cast<NodeId>(slots_.size()); }
  [[nodiscard]] bool IsHeld(NodeId id) const { return id < slots_.size() && slots_[id].holds > 0; }

  // Holds the node for a name, making it if need be. All names of one file share a node.
  NodeId Intern(NodeId parent, std::string_view name, const Attributes& attributes);
  void Release(NodeId id, uint64_t count);

  // With `parent` 0, takes the node's name away.
  void SetName(NodeId id, NodeId parent, std::string_view name);
  // Records whether the catalog has several names for the node.
  void SetLinked(NodeId id, const Attributes& attributes);
  // 0 unless the file has several stored names and a node.
  [[nodiscard]] NodeId FindLinked(const Attributes& attributes) const;

 private:
  using Name = std::pair<NodeId, std::string_view>;

  // Lets a set of bare ids be searched by name.
  struct ByName {
    using is_transparent = void;

    [[nodiscard]] static Name Of(const Name& name) { return name; }
    [[nodiscard]] Name Of(NodeId id) const { return {(*slots)[id].parent, (*slots)[id].name}; }
    size_t operator()(const auto& key) const { return absl::Hash<Name>()(Of(key)); }
    bool operator()(const auto& a, const auto& b) const { return Of(a) == Of(b); }

    const std::deque<Slot>* slots;
  };

  void ForgetLink(NodeId id);

  std::deque<Slot> slots_;
  std::vector<NodeId> free_;
  absl::flat_hash_set<NodeId, ByName, ByName> named_;
  absl::flat_hash_map<uint64_t, NodeId> linked_nodes_;
  absl::flat_hash_map<NodeId, uint64_t> linked_inodes_;
};

}  // namespace seqfs
