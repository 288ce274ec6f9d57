#include "container/tree/frozen_tree.h"

#include "container/base/fail.h"

namespace seqfs {

void FrozenTree::Found::Read(uint64_t offset, std::span<char> out) const {
  if (changed != nullptr) return changed->Read(*below, offset, out);
  const Record& record = entry.record.value();
  below->snapshot().PartOf(record.part)->Read(record, entry.attributes.size, offset, out);
}

std::vector<std::shared_ptr<const FrozenChanges>> FrozenTree::layers() const {
  if (!changes_) return {};
  auto layers = below_->layers();
  layers.push_back(changes_);
  return layers;
}

std::shared_ptr<const FrozenTree> FrozenTree::Over(std::shared_ptr<const Snapshot> snapshot) const {
  if (!changes_) return std::make_shared<FrozenTree>(std::move(snapshot));
  return std::make_shared<FrozenTree>(below_->Over(std::move(snapshot)), changes_);
}

std::pair<const Inode*, std::optional<std::string>> FrozenTree::OpenDirectory(
    std::string_view path) const {
  const Inode* directory = changes_->root;
  if (directory == nullptr) return {nullptr, std::string(path)};
  while (!path.empty()) {
    const std::string_view name = path.substr(0, path.find('/'));
    const auto child = directory->children.find(name);
    if (child == directory->children.end() && directory->origin) {
      return {nullptr, JoinPath(*directory->origin, path)};
    }
    directory = child != directory->children.end() ? child->second : nullptr;
    if (directory == nullptr || !directory->entry.attributes.IsDirectory()) return {};
    path.remove_prefix(std::min(name.size() + 1, path.size()));
  }
  return {directory, directory->origin};
}

const Inode* FrozenTree::ChangedLink(const Attributes& below) const {
  if (below.links < 2) return nullptr;
  const auto found = changes_->hard_linked.find(below.inode);
  return found != changes_->hard_linked.end() ? found->second : nullptr;
}

std::optional<FrozenTree::Found> FrozenTree::Find(std::string_view directory,
                                                  std::string_view name) const {
  if (!changes_) {
    auto entry = snapshot_->Find(directory, name);
    if (!entry) return std::nullopt;
    return Found{std::move(*entry), nullptr, this};
  }
  const auto as_found = [this](const Inode* inode) -> std::optional<Found> {
    if (inode == nullptr) return std::nullopt;
    return Found{inode->entry, inode, below_.get()};
  };
  const auto [changed, origin] = OpenDirectory(directory);
  if (changed != nullptr) {
    if (name.empty()) return as_found(changed);
    const auto child = changed->children.find(name);
    if (child != changed->children.end()) return as_found(child->second);
  }
  auto found = origin ? below_->Find(*origin, name) : std::nullopt;
  const Inode* link = found ? ChangedLink(found->entry.attributes) : nullptr;
  return link != nullptr ? as_found(link) : found;
}

FrozenTree::Found FrozenTree::FileAt(std::string_view path, uint64_t size) const {
  auto found = Find(DirectoryOf(path), NameOf(path));
  if (!found || !found->entry.attributes.IsRegular() || found->entry.attributes.size != size) {
    FailDamaged("{}: the earlier content of {} is lost", snapshot_->layout().path, path);
  }
  return std::move(*found);
}

void FrozenTree::List(std::string_view directory, std::string_view after,
                      EntryVisitor visit) const {
  if (!changes_) return snapshot_->List(directory, after, visit);
  const auto [changed, origin] = OpenDirectory(directory);
  ListOverlaid(changed, *below_, origin, after,
               [&](std::string_view name, const Inode* inode, Entry* below) {
                 if (inode == nullptr) inode = ChangedLink(below->attributes);
                 if (inode == nullptr) return visit(name, *below);
                 Entry entry = inode->entry;
                 return visit(name, entry);
               });
}

void ListOverlaid(const Inode* changed, const FrozenTree& below,
                  const std::optional<std::string>& origin, std::string_view after,
                  OverlayVisitor visit) {
  static const Inode::Children kNoChildren;
  const Inode::Children& children = changed != nullptr ? changed->children : kNoChildren;
  auto next = children.upper_bound(after);
  bool wanted = true;
  const auto visit_next = [&] {
    if (next->second != nullptr) wanted = visit(next->first, next->second, nullptr);
    ++next;
  };
  if (origin) {
    below.List(*origin, after, [&](std::string_view name, Entry& entry) {
      bool is_overridden = false;
      while (wanted && next != children.end() && next->first <= name) {
        is_overridden = next->first == name;
        visit_next();
      }
      if (wanted && !is_overridden) wanted = visit(name, nullptr, &entry);
      return wanted;
    });
  }
  while (wanted && next != children.end()) visit_next();
}

}  // namespace seqfs
