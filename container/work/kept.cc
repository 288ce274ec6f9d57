#include "container/work/kept.h"

#include <algorithm>

#include "container/base/fail.h"
#include "container/base/path.h"

namespace seqfs {
namespace {

uint64_t SizeBelow(Storage& storage, const std::string& folder) {
  uint64_t size = 0;
  for (const auto& [name, attributes] : storage.List(folder)) {
    const std::string path = JoinPath(folder, name);
    if (attributes.IsRegular()) size += attributes.size;
    if (attributes.IsDirectory() && !storage.IsSymlink(path)) size += SizeBelow(storage, path);
  }
  return size;
}

}  // namespace

std::string FreeKeptPath(const Layout& layout, std::string_view name) {
  Storage& storage = *layout.storage;
  const std::string folder = layout.Hidden(kKeptFolderName);
  if (!storage.Stat(folder)) storage.MakeDirectory(folder, layout.DirectoryOwner());
  storage.SyncDirectory(layout.Hidden());
  std::string path = JoinPath(folder, name);
  for (int number = 2; storage.Stat(path); ++number) {
    path = JoinPath(folder, fmt::format("{}.{}", name, number));
  }
  return path;
}

std::string KeptNameOf(const Layout& layout, const std::string& path) {
  const std::string above =
      path.starts_with(layout.Hidden() + '/') ? layout.Hidden() : layout.Root();
  std::string name = path.substr(path.find_first_not_of('/', above.size()));
  std::replace(name.begin(), name.end(), '/', '-');
  return name;
}

std::string KeepOriginal(const Layout& layout, const std::string& path, uint64_t from) {
  Storage& storage = *layout.storage;
  std::string kept = FreeKeptPath(layout, KeptNameOf(layout, path));
  const auto original = storage.Open(path);
  const auto copy = storage.Create(kept, layout.FileOwner());
  CopyFile(Excerpt(*original, {from, original->Size() - std::min(from, original->Size())}), *copy);
  copy->Sync();
  storage.SyncDirectory(layout.Hidden(kKeptFolderName));
  return kept;
}

std::string SetAside(const Layout& layout, const std::vector<std::string>& names) {
  Storage& storage = *layout.storage;
  std::string folder = FreeKeptPath(layout, "leftovers");
  storage.MakeDirectory(folder, layout.DirectoryOwner());
  storage.SyncDirectory(layout.Hidden(kKeptFolderName));
  for (const std::string& name : names) {
    storage.Rename(layout.Hidden(name), JoinPath(folder, name));
    storage.SyncDirectory(folder);
  }
  storage.SyncDirectory(layout.Hidden());
  return folder;
}

std::optional<uint64_t> KeptSize(const Layout& layout) {
  const std::string folder = layout.Hidden(kKeptFolderName);
  const auto found = layout.storage->Stat(folder);
  if (!found || !found->IsDirectory() || layout.storage->List(folder).empty()) return std::nullopt;
  return SizeBelow(*layout.storage, folder);
}

}  // namespace seqfs
