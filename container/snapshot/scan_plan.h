#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <vector>

#include "container/catalog/entry.h"
#include "container/parts/survey.h"

namespace seqfs {

// The manifest for parts that have not been scanned.
Manifest ManifestOf(const Survey& survey);

// The parts of a catalog that is about to be built, and how much of each has to be scanned. A part
// is referred to by its position in the manifest.
class ScanPlan {
 public:
  // Plans to scan every part from its first record.
  explicit ScanPlan(Manifest manifest);

  // Takes over what an earlier manifest knows about a part, so that only what has been appended to
  // it is scanned. `likeness` says how the part on disk compares, and must not be kOther.
  void Keep(size_t position, const PartInfo& known, Likeness likeness);
  // Adds a part that no survey finds because it is hidden, and that needs no scan.
  void KeepStaged(const PartInfo& known);
  // Scans every kept part from its first record after all.
  void RescanKeptParts();

  [[nodiscard]] Manifest& manifest() { return manifest_; }
  [[nodiscard]] const Manifest& manifest() const { return manifest_; }
  [[nodiscard]] bool KeepsAnyPart() const { return !kept_.empty(); }
  [[nodiscard]] bool KeepsPublishedPart() const;
  // The kept part that holds the record of a row of the earlier catalog, if there is one.
  [[nodiscard]] std::optional<size_t> PositionOf(const Entry& earlier_row) const;

  // The offset at which the scan of a part starts, or 0 if it is not scanned.
  [[nodiscard]] uint64_t ScanStart(size_t position) const { return extents_[position].start; }
  // The records before this offset are already counted in the part's PartInfo.
  [[nodiscard]] uint64_t CountedEnd(size_t position) const {
    return extents_[position].counted_end;
  }

 private:
  struct Extent {
    uint64_t start = 0;
    uint64_t counted_end = 0;
  };

  void ScanKeptPartFrom(size_t position, uint64_t offset);

  Manifest manifest_;
  std::vector<Extent> extents_;
  absl::flat_hash_map<uint64_t, size_t> kept_;  // Positions, by the id in the earlier manifest.
};

}  // namespace seqfs
