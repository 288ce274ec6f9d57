#include "container/parts/layout.h"

#include <algorithm>

#include "container/base/fail.h"
#include "container/base/path.h"
#include "container/format/map_index.h"

namespace seqfs {
namespace {

std::string_view AdviceOnMissingUrl(std::string_view url) {
  if (url.find("/webhdfs/v1/") != std::string_view::npos) return "leave out /webhdfs/v1";
  if (url.find('*') != std::string_view::npos) return "'*' is not expanded, so name the folder";
  return "check the URL";
}

// Whether the catalog of `folder` has checksums for it, so that any change would be damage.
bool IsPartOf(Storage& storage, const std::string& folder, std::string_view name) {
  const std::string manifest = JoinPath(JoinPath(folder, kHiddenFolderName), kManifestName);
  try {
    return storage.Stat(manifest) &&
           std::ranges::any_of(ReadManifest(storage, manifest).parts, [&](const PartInfo& part) {
             return part.name == name && part.is_checksummed;
           });
  } catch (const Error&) {  // Then nothing can be said of it.
    return false;
  }
}

}  // namespace

std::string TableName(uint64_t id) { return fmt::format("catalog-{}", id); }

std::string HiddenFolderNameFor(std::string_view name) { return fmt::format(".{}.seqfs", name); }

bool IsMapFile(const std::vector<DirectoryEntry>& entries) {
  const auto has_file = [&](std::string_view name) {
    return std::any_of(entries.begin(), entries.end(), [&](const DirectoryEntry& entry) {
      return entry.name == name && entry.attributes.IsRegular();
    });
  };
  const auto belongs = [](const DirectoryEntry& entry) {
    return IsHiddenName(entry.name) || entry.name == kMapDataName || entry.name == "bloom";
  };
  return has_file(kMapDataName) &&
         (has_file(kMapIndexName) || std::all_of(entries.begin(), entries.end(), belongs));
}

Layout Layout::Discover(std::shared_ptr<Storage> storage, const std::string& path) {
  Layout layout{std::move(storage), {}};
  Storage& disk = *layout.storage;
  layout.path = disk.Resolve(path);
  auto attributes = disk.Stat(layout.path);
  if (!attributes && disk.IsRemote()) {
    Fail(ENOENT, "{}: no such file or folder on the server; {}", layout.path,
         AdviceOnMissingUrl(layout.path));
  }
  if (!attributes) {
    Fail(ENOENT,
         "{}: no such file or folder; check the path, or make it with 'mount --create' or 'pack'",
         path);
  }
  const std::string parent(DirectoryOf(layout.path));
  const std::string_view name = NameOf(layout.path);
  if (attributes->IsRegular() && (name == kMapDataName || name == kMapIndexName) &&
      disk.Stat(JoinPath(parent, name == kMapDataName ? kMapIndexName : kMapDataName))) {
    layout.path = parent;
    attributes = disk.Stat(parent).value_or(*attributes);
  }
  if (attributes->IsDirectory()) {
    disk.Bind(layout.path, layout.path, ".");
    const auto entries = disk.List(layout.path);
    if (std::ranges::contains(entries, kHarIndexName, &DirectoryEntry::name) &&
        std::ranges::contains(entries, kHarMasterIndexName, &DirectoryEntry::name)) {
      Fail(EINVAL,
           "{}: not a container but a HAR archive; 'seqfs pack' makes a container of {} files",
           layout.path, disk.IsRemote() ? "a local copy's" : "its");
    }
    layout.shape = IsMapFile(entries) ? Shape::kMapFile : Shape::kFolder;
  } else if (attributes->IsRegular()) {
    layout.shape = Shape::kSequenceFile;
    disk.Bind(parent, parent, ".");
  } else {
    Fail(EINVAL, "{}: not a container; name a SequenceFile, a MapFile or a folder of them", path);
  }
  layout.access = Ownership::Of(*attributes);
  return layout;
}

std::string Layout::Root() const {
  return shape == Shape::kSequenceFile ? std::string(DirectoryOf(path)) : path;
}

std::string Layout::Hidden(std::string_view name) const {
  const std::string folder = shape == Shape::kSequenceFile ? HiddenFolderNameFor(NameOf(path))
                                                           : std::string(kHiddenFolderName);
  return JoinPath(JoinPath(Root(), folder), name);
}

std::string Layout::MarkerPath() const { return JoinPath(path, kMarkerName); }

std::string Layout::TablePath(uint64_t id) const { return Hidden(TableName(id)); }

std::string Layout::PartPath(const PartInfo& part) const {
  return part.is_staged ? Hidden(fmt::format("staged-{}", part.id)) : JoinPath(path, part.name);
}

std::string Layout::DataPath(const PartInfo& part) const {
  return part.is_map_file ? JoinPath(PartPath(part), kMapDataName) : PartPath(part);
}

std::string Layout::IndexPath(const PartInfo& part) const {
  return JoinPath(PartPath(part), kMapIndexName);
}

bool Layout::IsReachedThroughLink(const std::string& inside) const {
  const size_t root_size = Root().size();
  for (std::string_view step = inside; step.size() > root_size; step = DirectoryOf(step)) {
    if (storage->IsSymlink(std::string(step))) return true;
  }
  return false;
}

// Even root takes a container without write permission as one that is not meant to change.
std::string Layout::WhyNotWritable() const {
  if (storage->IsRemote()) return "it is remote";
  if ((access.mode & S_IWUSR) == 0 || !storage->CanWrite(path)) {
    return "there is no permission to write to it";
  }
  if (!storage->CanWrite(Root())) {
    return "there is no permission to write to its folder";
  }
  if (const std::string folder(DirectoryOf(path)); IsPartOf(*storage, folder, NameOf(path))) {
    return fmt::format("it is a part of the container {}; name that", folder);
  }
  return {};
}

Ownership Layout::FileOwner() const {
  return {(access.mode & DEFFILEMODE) | S_IRUSR | S_IWUSR, access.uid, access.gid};
}

Ownership Layout::DirectoryOwner() const {
  Ownership owner = FileOwner();
  owner.mode |= (owner.mode & (S_IRUSR | S_IRGRP | S_IROTH)) >> 2;
  if (shape != Shape::kSequenceFile) owner.mode |= access.mode & S_ISGID;
  return owner;
}

}  // namespace seqfs
