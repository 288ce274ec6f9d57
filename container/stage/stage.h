#pragma once

#include <memory>
#include <vector>

#include "container/catalog/sorter.h"
#include "container/snapshot/snapshot.h"
#include "container/stage/part_writer.h"

namespace seqfs {

// The next state of a container, while its files are being written to the hidden folder. Until a
// journal or an intent refers to them they count for nothing, and Sweep removes them.
class Stage {
 public:
  // A catalog that came from a scan is copied into the hidden folder.
  explicit Stage(const Snapshot& base);

  [[nodiscard]] const Layout& layout() const { return files_.layout; }
  Manifest& manifest() { return manifest_; }

  // Starts a part of seqfs's own. Its label covers the parts that it is expected to lie beside: the
  // manifest's that have no dead records at the first call, and all that were started since.
  std::unique_ptr<PartWriter> NewPart();
  // Starts a part that will take the place of another, whose header was `model`.
  std::unique_ptr<PartWriter> NewReplacement(const Header& model, bool is_map_file,
                                             const Ownership& owner);

  // Rows to put over the catalog's. One that is set wins over a removal of the same key.
  void SetRow(std::string_view key, const Entry& entry);
  void RemoveRow(std::string_view key, const Entry& old);

  // Writes the rows as a table, merged with the newest tables where those are of its size.
  std::shared_ptr<Snapshot> Finish() { return WriteTable(UINT64_MAX, Removals::kKeep); }
  // Also merges all tables whose id is above `merge_above`, and all that hold a removed name. No
  // trace of such a name is left.
  std::shared_ptr<Snapshot> FinishCommit(uint64_t merge_above);

 private:
  void NoteRemoved(std::string_view key);
  std::shared_ptr<Snapshot> WriteTable(uint64_t merge_from, Removals removals);

  ContainerFiles files_;
  Manifest manifest_;
  Catalog catalog_;
  bool copies_catalog_;
  Sorter rows_;
  Sorter removals_;
  std::string scratch_;
  std::optional<uint64_t> folder_digest_;
};

// The sum that PartLabels::folder_digest stands for.
uint64_t FolderDigestOf(const std::vector<PartInfo>& parts);

// Writes and syncs a manifest at `path`.
void WriteManifest(const Layout& layout, const std::string& path, const Manifest& manifest);

}  // namespace seqfs
