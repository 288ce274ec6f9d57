// The reading half of Tree.

#include <absl/cleanup/cleanup.h>
#include <absl/container/inlined_vector.h>

#include <algorithm>

#include "container/base/fail.h"
#include "container/tree/tree.h"

namespace seqfs {

Tree::Place Tree::PlaceOf(NodeId id) {
  const std::lock_guard lock(mutex_);
  return PlaceOfLocked(id);
}

Tree::Place Tree::PlaceOfLocked(NodeId id) const {
  if (Inode* changed = nodes_.Changed(id)) return {changed};
  if (id != kRootNode && nodes_.Parent(id) == 0) {
    Fail(ESTALE, "{}: a file that is in use was changed or removed by another program",
         snapshot().layout().path);
  }
  Place place{nullptr, {}, std::string(nodes_.NameOf(id))};
  // An unchanged file is still where the base has it, below its nearest changed ancestor.
  absl::InlinedVector<std::string_view, 16> upwards;
  for (NodeId above = nodes_.Parent(id); above > kRootNode;) {
    const Inode* changed = nodes_.Changed(above);
    upwards.push_back(changed != nullptr ? changed->origin.value() : nodes_.NameOf(above));
    above = changed != nullptr ? 0 : nodes_.Parent(above);
  }
  for (; !upwards.empty(); upwards.pop_back()) {
    if (!place.directory.empty()) place.directory.push_back('/');
    place.directory.append(upwards.back());
  }
  return place;
}

FrozenTree::Found Tree::FindInBase(const Place& place) const {
  auto found = base_->Find(place.directory, place.name);
  if (!found) Fail(ESTALE, "{}: no longer there", JoinPath(place.directory, place.name));
  return std::move(*found);
}

std::pair<Inode*, std::optional<std::string>> Tree::OpenDirectory(NodeId id) {
  const Place place = PlaceOf(id);
  if (place.changed != nullptr) return {place.changed, place.changed->origin};
  return {nullptr, JoinPath(place.directory, place.name)};
}

const Inode* Tree::ChangedLink(const Attributes& stored) {
  if (stored.links < 2) return nullptr;
  const std::lock_guard lock(mutex_);
  const NodeId id = nodes_.FindLinked(stored);
  return id != 0 ? nodes_.Changed(id) : nullptr;
}

Node Tree::Intern(NodeId parent, std::string_view name, const Attributes& attributes) {
  const std::lock_guard lock(mutex_);
  const NodeId id = nodes_.Intern(parent, name, attributes);
  return {id, attributes, nodes_.GenerationOf(id)};
}

Node Tree::Hold(const Inode& inode) {
  const std::lock_guard lock(mutex_);
  nodes_.Hold(inode.node);
  return {inode.node, inode.entry.attributes, nodes_.GenerationOf(inode.node)};
}

void Tree::Hold(NodeId id) {
  const std::lock_guard lock(mutex_);
  nodes_.Hold(id);
}

void Tree::Release(NodeId id, uint64_t count) {
  const std::lock_guard lock(mutex_);
  nodes_.Release(id, count);
}

std::optional<NodeName> Tree::NameOfNode(NodeId id) {
  const std::lock_guard lock(mutex_);
  if (!nodes_.IsHeld(id) || nodes_.Parent(id) == 0) return std::nullopt;
  return NodeName{nodes_.Parent(id), std::string(nodes_.NameOf(id)), nodes_.IsDirectory(id)};
}

NodeId Tree::NodeLimit() {
  const std::lock_guard lock(mutex_);
  return nodes_.end();
}

size_t Tree::DepthOf(NodeId id) {
  const std::lock_guard lock(mutex_);
  size_t depth = 0;
  for (; id > kRootNode; id = nodes_.Parent(id)) ++depth;
  return depth;
}

bool Tree::IsTallerThan(NodeId directory, size_t levels) {
  // Each of these has a hold, and comes with its distance from `directory`.
  std::vector<std::pair<NodeId, size_t>> pending;
  const absl::Cleanup release_pending = [&] {
    for (const auto& waiting : pending) Release(waiting.first, 1);
  };
  Hold(directory);
  for (pending.emplace_back(directory, 0); !pending.empty() && pending.back().second <= levels;) {
    const auto next = pending.back();
    pending.pop_back();
    const absl::Cleanup release = [&] { Release(next.first, 1); };
    List(next.first, {}, [&](const Listed& listed) {
      if (listed.attributes.IsDirectory()) pending.emplace_back(listed.hold(), next.second + 1);
      return true;
    });
  }
  return !pending.empty();
}

std::optional<Node> Tree::Lookup(NodeId directory, std::string_view name) {
  const auto [changed, origin] = OpenDirectory(directory);
  if (changed != nullptr) {
    if (const auto child = changed->children.find(name); child != changed->children.end()) {
      if (child->second == nullptr) return std::nullopt;
      return Hold(*child->second);
    }
  }
  const auto stored = origin && !name.empty() ? base_->Find(*origin, name) : std::nullopt;
  if (!stored) return std::nullopt;
  const Inode* link = ChangedLink(stored->entry.attributes);
  return link != nullptr ? Hold(*link) : Intern(directory, name, stored->entry.attributes);
}

void Tree::List(NodeId directory, std::string_view after, const ListVisitor& visit) {
  const auto [changed, origin] = OpenDirectory(directory);

  // The name being visited.
  std::string_view name;
  const Inode* inode = nullptr;
  const Entry* entry = nullptr;
  const std::function<Node()> hold = [&] {
    return inode != nullptr ? Hold(*inode) : Intern(directory, name, entry->attributes);
  };
  ListOverlaid(changed, *base_, origin, after,
               [&](std::string_view its_name, const Inode* its_inode, const Entry* stored) {
                 name = its_name;
                 inode = its_inode != nullptr ? its_inode : ChangedLink(stored->attributes);
                 entry = inode != nullptr ? &inode->entry : stored;
                 Listed listed{name, entry->attributes, entry->target, hold};
                 if (entry->record)
                   listed.place = {entry->record->part, entry->record->unit.offset};
                 return visit(listed);
               });
}

Entry Tree::Describe(NodeId id) {
  const Place place = PlaceOf(id);
  if (place.changed != nullptr) return place.changed->entry;
  return FindInBase(place).entry;
}

size_t Tree::Read(NodeId id, uint64_t offset, std::span<char> out) {
  const Place place = PlaceOf(id);
  const FrozenTree::Found file =
      place.changed != nullptr
          ? FrozenTree::Found{{place.changed->entry.attributes}, place.changed, base_.get()}
          : FindInBase(place);
  const Attributes& attributes = file.entry.attributes;
  if (!attributes.IsRegular())
    Fail(attributes.IsDirectory() ? EISDIR : EINVAL, "not a regular file");
  if (offset >= attributes.size || out.empty()) return 0;
  out = out.first(std::min<uint64_t>(out.size(), attributes.size - offset));
  file.Read(offset, out);
  return out.size();
}

}  // namespace seqfs
