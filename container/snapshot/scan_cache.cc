#include "container/snapshot/scan_cache.h"

#include <absl/container/flat_hash_set.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "container/base/fail.h"
#include "container/base/observer.h"

namespace seqfs {
namespace {

constexpr uint64_t kBudget = 2 * kGiB;
constexpr size_t kMaxEntries = 256;
constexpr std::string_view kEntryPrefix = "scan-";

std::string DefaultFolder() {
  const char* cache_home = std::getenv("XDG_CACHE_HOME");
  if (cache_home != nullptr && cache_home[0] == '/') return JoinPath(cache_home, "seqfs");
  const char* home = std::getenv("HOME");
  return home != nullptr && home[0] == '/' ? JoinPath(home, ".cache/seqfs") : "";
}

// The entries of one path start alike, so that they can be found without their salt.
std::string EntryPrefixOf(const Layout& layout) {
  return fmt::format("{}{:016x}-", kEntryPrefix, Hash(layout.path));
}

}  // namespace

ScanCache::ScanCache(const std::optional<std::string>& folder, ContainerFiles files, uint64_t salt)
    : files_(std::move(files)),
      folder_(folder.value_or(DefaultFolder())),
      entry_(JoinPath(
          folder_, fmt::format("{}{:016x}", EntryPrefixOf(files_.layout), salt + kFormatVersion))) {
}

std::shared_ptr<Snapshot> ScanCache::Load() const {
  if (folder_.empty()) return nullptr;
  try {
    // Another user's entry could make us show anything.
    const auto entry = storage_->Stat(entry_);
    if (!entry || entry->uid != geteuid()) return nullptr;
    Manifest manifest = ReadManifest(*storage_, JoinPath(entry_, kManifestName));
    Catalog catalog = OpenCatalog(*storage_, entry_, manifest, files_.cache);
    return std::make_shared<Snapshot>(files_, std::move(manifest), std::move(catalog),
                                      Snapshot::Source::kScan);
  } catch (const Error&) {
    return nullptr;
  }
}

void ScanCache::Save(const Snapshot& snapshot) const {
  // Promise 5: not even a cache is made inside a container.
  if (folder_.empty() || folder_.starts_with(files_.layout.path + '/')) return;
  const std::string draft = fmt::format("{}.{:x}", entry_, RandomNumber());
  const Ownership owner{S_IRUSR | S_IWUSR, geteuid(), getegid()};
  try {
    MakeFolders(*storage_, draft, {S_IRWXU, geteuid(), getegid()});
    Manifest manifest = snapshot.manifest();
    for (const auto& table : snapshot.catalog().tables) {
      manifest.tables.push_back({manifest.tables.size(), table->root()});
      const std::string path = JoinPath(draft, TableName(manifest.tables.back().id));
      CopyFile(table->file(), *storage_->Create(path, owner));
    }
    storage_->Create(JoinPath(draft, kManifestName), owner)
        ->WriteAt(0, SealDocument(kManifestName, Pack(manifest)));
    storage_->Remove(entry_);
    storage_->Rename(draft, entry_);
    Evict();
  } catch (const Error& error) {
    Log(fmt::format("the scan is not kept for next time: {}", error.what()));
    try {
      storage_->Remove(draft);
    } catch (const Error&) {  // Eviction takes it in time.
    }
  }
}

void ScanCache::Evict() const {
  auto entries = storage_->List(folder_);
  std::erase_if(entries, [](const DirectoryEntry& entry) {
    return !entry.name.starts_with(kEntryPrefix) || !entry.attributes.IsDirectory();
  });
  std::sort(entries.begin(), entries.end(),
            [](const auto& a, const auto& b) { return a.attributes.mtime > b.attributes.mtime; });
  uint64_t used = 0;
  for (size_t i = 0; i < entries.size(); ++i) {
    const std::string path = JoinPath(folder_, entries[i].name);
    for (const DirectoryEntry& file : storage_->List(path)) used += file.attributes.size;
    if (path != entry_ && (used > kBudget || i >= kMaxEntries)) storage_->Remove(path);
  }
}

void ForgetScans(const std::optional<std::string>& folder, const Layout& layout,
                 const Lineage& lineage) {
  const auto storage = LocalStorage();
  const std::string cache = folder.value_or(DefaultFolder());
  const absl::flat_hash_set<uint64_t> retired(lineage.retired_parts.begin(),
                                              lineage.retired_parts.end());
  const auto is_outdated = [&](const std::string& name) {
    if (name.starts_with(EntryPrefixOf(layout))) return true;
    try {
      const Manifest scanned =
          ReadManifest(*storage, JoinPath(JoinPath(cache, name), kManifestName));
      return (lineage.container != 0 && scanned.lineage.container == lineage.container) ||
             std::ranges::any_of(scanned.parts, [&](const PartInfo& part) {
               return retired.contains(part.Identity());
             });
    } catch (const Error&) {
      return false;  // Another process is saving it.
    }
  };
  try {
    if (cache.empty() || !storage->Stat(cache)) return;
    for (const DirectoryEntry& entry : storage->List(cache)) {
      if (entry.name.starts_with(kEntryPrefix) && is_outdated(entry.name)) {
        storage->Remove(JoinPath(cache, entry.name));
      }
    }
  } catch (const Error& error) {
    Log(fmt::format("the scan cache may still hold removed names: {}", error.what()));
  }
}

}  // namespace seqfs
