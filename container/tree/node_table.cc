#include "container/tree/node_table.h"

#include "container/base/fail.h"

namespace seqfs {

NodeTable::NodeTable() : slots_(kRootNode + 1), named_(0, ByName{this}, ByName{this}) {
  slots_[kRootNode].holds = 1;
}

const NodeTable::Slot& NodeTable::Held(NodeId id) const {
  if (!IsHeld(id)) Fail(ESTALE, "node {} is not held", id);
  return slots_[id];
}

Inode* NodeTable::Changed(NodeId id) const {
  const auto found = changed_.find(id);
  return found != changed_.end() ? found->second.get() : nullptr;
}

void NodeTable::SetChanged(NodeId id, std::unique_ptr<Inode> inode) {
  changed_[id] = std::move(inode);
}

void NodeTable::Hold(NodeId id) {
  if (id != kRootNode) slots_[id].holds = Held(id).holds + 1;
}

NodeId NodeTable::FindLinked(const Attributes& attributes) const {
  if (attributes.links < 2) return 0;
  const auto found = linked_nodes_.find(attributes.inode);
  return found != linked_nodes_.end() ? found->second : 0;
}

NodeId NodeTable::Intern(NodeId parent, std::string_view name, const Attributes& attributes) {
  NodeId id = FindLinked(attributes);
  if (id == 0) {
    const auto found = named_.find(Name{parent, name});
    if (found != named_.end()) id = *found;
  }
  if (id == 0) {
    if (free_.empty()) {
      free_.push_back(end());
      slots_.emplace_back();
    }
    id = free_.back();
    free_.pop_back();
    SetName(id, parent, name);
    slots_[id].is_directory = attributes.IsDirectory() ? 1 : 0;
    if (attributes.links > 1) SetLinked(id, attributes);
  }
  ++slots_[id].holds;
  return id;
}

void NodeTable::Release(NodeId id, uint64_t count) {
  // A node holds its parent. The root is never let go.
  while (id > kRootNode && IsHeld(id)) {
    Slot& slot = slots_[id];
    slot.holds -= static_cast<uint32_t>(std::min<uint64_t>(count, slot.holds));
    if (slot.holds > 0) return;
    if (slot.parent != 0) named_.erase(id);
    ForgetLink(id);
    names_.Remove(slot.name);
    changed_.erase(id);
    free_.push_back(id);
    id = std::exchange(slot, {.generation = slot.generation + 1}).parent;
    count = 1;
  }
}

void NodeTable::SetName(NodeId id, NodeId parent, std::string_view name) {
  Slot& slot = slots_[id];
  const NodeId old_parent = slot.parent;
  if (old_parent != 0) named_.erase(id);
  slot.parent = parent;
  names_.Remove(std::exchange(slot.name, names_.Add(name)));
  if (parent != 0) named_.insert(id);
  if (parent > kRootNode) ++slots_[parent].holds;
  Release(old_parent, 1);
}

void NodeTable::ForgetLink(NodeId id) {
  if (linked_inodes_.empty()) return;
  if (const auto link = linked_inodes_.extract(id)) linked_nodes_.erase(link.mapped());
}

void NodeTable::SetLinked(NodeId id, const Attributes& attributes) {
  ForgetLink(id);
  if (attributes.links < 2) return;
  linked_nodes_[attributes.inode] = id;
  linked_inodes_[id] = attributes.inode;
}

}  // namespace seqfs
