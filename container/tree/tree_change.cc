// The changing half of Tree.

#include <absl/cleanup/cleanup.h>

#include <algorithm>

#include "container/base/fail.h"
#include "container/tree/tree.h"

namespace seqfs {
namespace {

void Stamp(Inode& directory, Time time) {
  directory.entry.attributes.mtime = directory.entry.attributes.ctime = time;
  directory.entry.is_implied = false;
}

}  // namespace

Inode& Tree::Adopt(NodeId id, Entry entry, std::optional<std::string> origin) {
  auto inode = std::make_unique<Inode>(id, std::move(entry), std::move(origin));
  if (id == kRootNode) inode->serial = kRootSerial;
  if (inode->stored_links > 1) hard_linked_.insert(id);
  ++changed_count_;
  Hold(id);
  const std::lock_guard lock(mutex_);
  nodes_.SetChanged(id, std::move(inode));
  return *nodes_.Changed(id);
}

void Tree::Shadow(Inode& directory, std::string_view name, Inode& inode) {
  replaced_rows_.push_back(RowKey(directory.origin.value(), name));
  directory.children.emplace(name, &inode);
}

Inode& Tree::Touch(NodeId id) {
  // The unchanged ancestors come first, from the top down. There may be too many to recurse over.
  std::vector<NodeId> unchanged;
  Inode* inode = nullptr;
  {
    const std::lock_guard lock(mutex_);
    for (NodeId above = id; (inode = nodes_.Changed(above)) == nullptr;) {
      unchanged.push_back(above);
      above = nodes_.Parent(above);
      if (above == 0) break;
    }
  }
  for (; !unchanged.empty(); unchanged.pop_back()) inode = &TouchInPlace(unchanged.back(), inode);
  return *inode;
}

// `id` has not changed yet, and `parent`, if it has one, has.
Inode& Tree::TouchInPlace(NodeId id, Inode* parent) {
  const Place place = PlaceOf(id);
  Inode& inode = Adopt(id, FindInBase(place).entry, JoinPath(place.directory, place.name));
  if (parent != nullptr) Shadow(*parent, place.name, inode);
  return inode;
}

Inode* Tree::TouchChild(Inode& directory, std::string_view name) {
  if (const auto child = directory.children.find(name); child != directory.children.end()) {
    return child->second;
  }
  const auto stored = directory.origin ? base_->Find(*directory.origin, name) : std::nullopt;
  if (!stored) return nullptr;
  const NodeId id = Intern(directory.node, name, stored->entry.attributes).id;
  const absl::Cleanup release = [&] { Release(id, 1); };
  Inode& inode = Touch(id);
  // Touch goes by the name that the node is known by, which for a hard link may be another.
  if (!directory.children.contains(name)) Shadow(directory, name, inode);
  return &inode;
}

void Tree::RemoveName(Inode& directory, std::string_view name, Inode& inode, Time time) {
  const auto child = directory.children.find(name);
  if (directory.origin) {
    child->second = nullptr;
  } else {
    directory.children.erase(child);
  }
  Stamp(directory, time);
  inode.entry.attributes.ctime = time;
  const std::lock_guard lock(mutex_);
  if (nodes_.Parent(inode.node) == directory.node && nodes_.NameOf(inode.node) == name) {
    nodes_.SetName(inode.node, 0, {});
  }
}

Inode* Tree::Apply(const Change& change, const Operands& operands, const JournalData& data) {
  const auto add_name = [&](Inode& directory, std::string_view name, Inode& inode) {
    directory.children.insert_or_assign(std::string(name), &inode);
    Stamp(directory, change.time);
  };
  const auto unlink = [&](Inode& directory, std::string_view name, Inode& inode) {
    RemoveName(directory, name, inode, change.time);
    if (--inode.entry.attributes.links > 0) return;
    const NodeId id = inode.node;
    inode.serial = 0;
    if (inode.entry.attributes.IsDirectory()) inode.origin.reset();
    --changed_count_;
    Release(id, 1);
    orphans_.insert(id);
  };

  Inode* subject = operands.subject;
  if (change.kind == Change::Kind::kCreate) {
    const NodeId id = Intern(operands.parent->node, change.name, change.attributes).id;
    subject = &Adopt(id, {.attributes = change.attributes, .target = std::string(change.data)},
                     std::nullopt);
    Release(id, 1);
    subject->serial = change.subject;
    highest_inode_ = std::max(highest_inode_, change.attributes.inode);
  }
  subject->last_change = ++change_count_;
  Attributes& attributes = subject->entry.attributes;
  switch (change.kind) {
    case Change::Kind::kMark:
    case Change::Kind::kBind:
    case Change::Kind::kContinue:
      break;
    case Change::Kind::kCreate:
      add_name(*operands.parent, change.name, *subject);
      break;
    case Change::Kind::kSet: {
      if (attributes.size != change.attributes.size) subject->Resize(change.attributes.size);
      const Attributes before = std::exchange(attributes, change.attributes);
      attributes.inode = before.inode;
      attributes.links = before.links;
      subject->entry.inherits_access = change.inherits_access;
      subject->entry.is_implied = false;
      break;
    }
    case Change::Kind::kWrite:
      subject->Write(change.offset, change.data.size(), data);
      attributes.mtime = attributes.ctime = change.time;
      break;
    case Change::Kind::kLink:
      add_name(*operands.parent, change.name, *subject);
      ++attributes.links;
      hard_linked_.insert(subject->node);
      attributes.ctime = change.time;
      break;
    case Change::Kind::kRemove:
      unlink(*operands.parent, change.name, *subject);
      break;
    case Change::Kind::kRename: {
      if (operands.replaced != nullptr) {
        unlink(*operands.new_parent, change.new_name, *operands.replaced);
      }
      RemoveName(*operands.parent, change.name, *subject, change.time);
      add_name(*operands.new_parent, change.new_name, *subject);
      subject->entry.is_implied = false;
      const std::lock_guard lock(mutex_);
      nodes_.SetName(subject->node, operands.new_parent->node, change.new_name);
      break;
    }
  }
  return subject;
}

void Tree::NoteAdmitted(Inode& directory, const Attributes& file) {
  Stamp(directory, file.ctime);
  highest_inode_ = file.inode;
  ++change_count_;
}

void Tree::ClearSuspicion(NodeId id) {
  if (Inode* inode = PlaceOf(id).changed) inode->is_suspect = false;
}

const Inode* Tree::ChangedRoot() { return PlaceOf(kRootNode).changed; }

uint64_t Tree::next_inode() const {
  return std::max(snapshot().manifest().next_inode, highest_inode_ + 1);
}

}  // namespace seqfs
