// The part of Tree that moves its changes into its base, and replaces that base.

#include <absl/cleanup/cleanup.h>

#include "container/tree/tree.h"

namespace seqfs {

void Tree::PrepareFreeze() {
  std::vector<Inode*> orphans;
  {
    const std::lock_guard lock(mutex_);
    absl::erase_if(orphans_, [&](NodeId id) {
      return nodes_.Changed(id) == nullptr || !nodes_.Changed(id)->IsOrphan();
    });
    absl::erase_if(hard_linked_, [&](NodeId id) { return nodes_.Changed(id) == nullptr; });
    for (const NodeId id : orphans_) {
      nodes_.Hold(id);
      orphans.push_back(nodes_.Changed(id));
    }
  }
  const absl::Cleanup release = [&] {
    for (const Inode* orphan : orphans) Release(orphan->node, 1);
  };
  for (Inode* orphan : orphans) orphan->PinContent(*base_);
  NameHardLinks();
}

// After the freeze a node is found by nothing but its name. So a file that has lost the name that
// it was known by, and that somebody holds, needs one of its other names.
void Tree::NameHardLinks() {
  absl::flat_hash_map<uint64_t, NodeId> nameless;  // By inode number.
  {
    const std::lock_guard lock(mutex_);
    for (const NodeId id : hard_linked_) {
      const Inode* inode = nodes_.Changed(id);
      if (inode != nullptr && !inode->IsOrphan() && nodes_.Parent(id) == 0 &&
          nodes_.HoldsOn(id) > 1) {
        nameless[inode->entry.attributes.inode] = id;
      }
    }
    if (nameless.empty()) return;
    for (const auto& [id, directory] : nodes_.changed()) {
      for (const auto& [name, child] : directory->children) {
        if (child != nullptr && nameless.erase(child->entry.attributes.inode) > 0) {
          nodes_.SetName(child->node, id, name);
        }
      }
    }
  }
  // The other names are stored ones, and the catalog cannot be searched by inode number.
  std::vector<NodeId> directories{kRootNode};  // Each has a hold.
  const absl::Cleanup release = [&] {
    for (const NodeId directory : directories) Release(directory, 1);
  };
  for (size_t next = 0; next < directories.size() && !nameless.empty(); ++next) {
    List(directories[next], {}, [&](const Listed& listed) {
      if (listed.attributes.IsDirectory()) {
        directories.push_back(listed.hold());
      } else if (const auto link = nameless.extract(listed.attributes.inode)) {
        const std::lock_guard lock(mutex_);
        nodes_.SetName(link.mapped(), directories[next], listed.name);
      }
      return !nameless.empty();
    });
  }
}

std::shared_ptr<const FrozenChanges> Tree::Freeze() {
  const auto changes = std::make_shared<FrozenChanges>();
  changes->replaced_rows = std::exchange(replaced_rows_, {});
  changes->next_inode = next_inode();
  changes->change_count = change_count_;
  changed_count_ = 0;

  const std::lock_guard lock(mutex_);
  changes->root = nodes_.Changed(kRootNode);
  for (const NodeId id : std::exchange(hard_linked_, {})) {
    const Inode* inode = nodes_.Changed(id);
    if (inode == nullptr) continue;
    const Attributes& attributes = inode->entry.attributes;
    if (inode->stored_links > 1 && !inode->IsOrphan())
      changes->hard_linked[attributes.inode] = inode;
    nodes_.Parent(id) != 0 ? nodes_.SetLinked(id, attributes) : nodes_.ForgetLink(id);
  }
  changes->inodes = nodes_.TakeChanged();
  for (const NodeId id : orphans_) {
    if (auto orphan = changes->inodes.extract(id))
      nodes_.SetChanged(id, std::move(orphan.mapped()));
  }
  if (changes->root != nullptr) base_ = std::make_shared<FrozenTree>(base_, changes);
  return changes;
}

void Tree::ReleaseFrozen(const FrozenChanges& changes) {
  for (const auto& inode : changes.inodes) Release(inode.first, 1);
}

std::shared_ptr<const FrozenTree> Tree::ReplaceBase(std::shared_ptr<const FrozenTree> base) {
  return std::exchange(base_, std::move(base));
}

std::optional<Tree::BaseNode> Tree::AsBaseNode(NodeId id, std::optional<uint32_t> known) {
  const std::lock_guard lock(mutex_);
  if (!nodes_.IsHeld(id) || nodes_.GenerationOf(id) == known || nodes_.Changed(id) != nullptr ||
      (id != kRootNode && nodes_.Parent(id) == 0)) {
    return std::nullopt;
  }
  Place place = PlaceOfLocked(id);
  return BaseNode{nodes_.GenerationOf(id), id == kRootNode || nodes_.IsDirectory(id),
                  std::move(place.directory), std::move(place.name)};
}

std::optional<NodeName> Tree::MakeStale(NodeId id, uint32_t generation) {
  const std::lock_guard lock(mutex_);
  if (!nodes_.IsHeld(id) || nodes_.GenerationOf(id) != generation) return std::nullopt;
  NodeName name{nodes_.Parent(id), std::string(nodes_.NameOf(id)), nodes_.IsDirectory(id)};
  nodes_.ForgetLink(id);
  nodes_.SetName(id, 0, {});
  return name;
}

}  // namespace seqfs
