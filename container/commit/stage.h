#pragma once

#include <memory>
#include <vector>

#include "container/catalog/sorter.h"
#include "container/snapshot/snapshot.h"

namespace seqfs {

// The next state of a container, while its files are being written to the hidden folder. Until a
// journal or an intent refers to them they count for nothing, and Sweep removes them.
class Stage {
 public:
  // Makes the hidden folder if need be. A catalog that came from a scan is copied into it.
  explicit Stage(const Snapshot& base);

  [[nodiscard]] const Layout& layout() const { return site_.layout; }
  Manifest& manifest() { return manifest_; }

  // Rows to put over the catalog's. One that is set wins over a removal of the same key.
  void SetRow(std::string_view key, const Entry& entry);
  void RemoveRow(std::string_view key) { removals_.Add(key, {}); }

  // Writes the rows as a table, merged with the newest tables where those are of its size, and
  // with all whose id is above `merge_above`.
  std::shared_ptr<Snapshot> Finish(uint64_t merge_above = UINT64_MAX);

 private:
  Site site_;
  Manifest manifest_;
  Catalog catalog_;
  bool copies_catalog_;
  Sorter rows_;
  Sorter removals_;
  std::string scratch_;
};

// Removes what is in the hidden folder but belongs to none of `manifests`. There must be no intent.
void Sweep(const Layout& layout, const std::vector<const Manifest*>& manifests);

// Writes and syncs a manifest at `path`.
void WriteManifest(const Layout& layout, const std::string& path, const Manifest& manifest);

}  // namespace seqfs
