#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <string>

#include "container/catalog/name_source.h"
#include "container/parts/layout.h"
#include "container/parts/part.h"

namespace seqfs {

constexpr std::string_view kFolderOfContainers =
    "it is a folder of containers; write to one of them";

// Where a container lies, with the cache and the open files that all of its snapshots share.
struct ContainerFiles {
  Layout layout;
  std::shared_ptr<Cache> cache;
  std::shared_ptr<FilePool> pool;
  TaskOptions task{};  // For the scans, folds and commits that work on them.
};

// The files of a container as its parts and catalog have them, without the journal's changes.
// Immutable once it is shared, and then thread-safe.
class Snapshot {
 public:
  using Source = NameSource::Kind;

  Snapshot(ContainerFiles files, Manifest manifest, Catalog catalog, Source source);

  // Serves the parts through their indexes. Throws NeedsScanError if they cannot be.
  static std::shared_ptr<Snapshot> FromIndexes(ContainerFiles files, Manifest manifest);

  [[nodiscard]] const ContainerFiles& files() const { return files_; }
  [[nodiscard]] const Layout& layout() const { return files_.layout; }
  [[nodiscard]] const Manifest& manifest() const { return manifest_; }
  // The tables behind the names. There are none if the source is kIndex.
  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  [[nodiscard]] Source source() const { return names_->kind(); }
  [[nodiscard]] const Writable& key_class() const { return key_class_; }

  [[nodiscard]] const PartInfo& InfoOf(uint64_t part_id) const;
  [[nodiscard]] const std::shared_ptr<const Part>& PartOf(uint64_t part_id) const;
  // Opens the part so that it stays readable whatever becomes of its name, and keeps no other open.
  [[nodiscard]] std::shared_ptr<const Part> PinnedPart(uint64_t part_id) const;

  // The root is the empty name in the empty directory.
  [[nodiscard]] std::optional<Entry> Find(std::string_view directory, std::string_view name) const;
  void List(std::string_view directory, std::string_view after, EntryVisitor visit) const;
  // Completes a row of the catalog whose owner and permissions are the container's.
  void FillInAccess(Entry& entry) const;

  // Why files cannot be stored in this container, with the remedy; empty if they can.
  [[nodiscard]] std::string WhyNotEditable() const;
  // The same, but damage does not count as a reason.
  [[nodiscard]] std::string WhyUnfitForFiles() const;

 private:
  struct Slot {
    size_t position;
    std::shared_ptr<const Part> part;
  };

  [[nodiscard]] const Slot& SlotOf(uint64_t part_id) const;

  ContainerFiles files_;
  Manifest manifest_;
  Catalog catalog_;
  Writable key_class_;
  absl::flat_hash_map<uint64_t, Slot> parts_;
  std::unique_ptr<const NameSource> names_;  // It may refer to the manifest and the parts.
};

// Opens the tables that `manifest` names in `folder`. A missing one reads as damaged.
Catalog OpenCatalog(Storage& storage, const std::string& folder, const Manifest& manifest,
                    const std::shared_ptr<Cache>& cache);

}  // namespace seqfs
