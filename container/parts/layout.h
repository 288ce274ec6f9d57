#pragma once

#include <memory>
#include <string>

#include "container/catalog/manifest.h"
#include "container/options.h"
#include "container/storage/storage.h"

namespace seqfs {

constexpr std::string_view kHiddenFolderName = "_seqfs";
constexpr std::string_view kManifestName = "manifest";
constexpr std::string_view kJournalName = "journal";
constexpr std::string_view kIntentName = "intent";
constexpr std::string_view kLockName = "lock";
constexpr std::string_view kKeptFolderName = "kept";
// Visible in a folder, so that a job fails on it.
constexpr std::string_view kMarkerName = "seqfs-commit-in-progress";
// In the header metadata of the containers that seqfs creates.
constexpr std::string_view kCreatorMetadataName = "seqfs.created";

// Hadoop's rule for the names that a job does not read.
inline bool IsHiddenName(std::string_view name) {
  return name.starts_with('_') || name.starts_with('.');
}

// Where a container's files are.
struct Layout {
  // Reads the shape from what is at `path`. A MapFile's `data` or `index` stands for the MapFile.
  // From then on `storage` reaches that very folder, wherever it is moved to.
  static Layout Discover(std::shared_ptr<Storage> storage, const std::string& path);

  // The directory that holds the parts and the hidden folder.
  [[nodiscard]] std::string Root() const;
  [[nodiscard]] std::string Hidden(std::string_view name = {}) const;
  // Only a folder has one.
  [[nodiscard]] std::string MarkerPath() const;
  [[nodiscard]] std::string TablePath(uint64_t id) const;
  // A SequenceFile, or a MapFile's directory.
  [[nodiscard]] std::string PartPath(const PartInfo& part) const;
  [[nodiscard]] std::string DataPath(const PartInfo& part) const;
  [[nodiscard]] std::string IndexPath(const PartInfo& part) const;

  // Whether a symbolic link lies on the way from the container to `inside`, or is that itself.
  [[nodiscard]] bool IsReachedThroughLink(const std::string& inside) const;

  // By its place and its permissions. Empty if it is writable.
  [[nodiscard]] std::string WhyNotWritable() const;

  // For what seqfs adds to the container.
  [[nodiscard]] Ownership FileOwner() const;
  [[nodiscard]] Ownership DirectoryOwner() const;

  std::shared_ptr<Storage> storage;
  std::string path;
  Shape shape = Shape::kFolder;
  Ownership access{};  // Of the container's data.
};

std::string TableName(uint64_t id);
// Of the hidden folder that lies beside the SequenceFile `name`.
std::string HiddenFolderNameFor(std::string_view name);

// The two files by which a folder is a Hadoop archive, as `hadoop archive` makes it.
constexpr std::string_view kHarIndexName = "_index";
constexpr std::string_view kHarMasterIndexName = "_masterindex";

// Whether a directory with these entries is a MapFile, though perhaps without its index.
bool IsMapFile(const std::vector<DirectoryEntry>& entries);

}  // namespace seqfs
