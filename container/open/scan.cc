#include "container/open/scan.h"

#include <algorithm>

#include "container/open/fit.h"
#include "container/snapshot/reconcile.h"
#include "container/snapshot/salvage.h"
#include "container/snapshot/scan.h"
#include "container/snapshot/scan_cache.h"
#include "container/snapshot/scan_plan.h"

namespace seqfs {
namespace {

// A lookup asks every part.
constexpr size_t kMaxIndexedParts = 256;

bool SuitsIndexes(const Survey& survey, const OpenOptions& options) {
  uint64_t size = 0;
  for (const PartInfo& part : survey.parts) {
    if (!part.is_map_file || part.header.key_class != kTextClass ||
        part.name.find('/') != std::string::npos) {
      return false;
    }
    size += part.length;
  }
  return size >= options.index_threshold && survey.parts.size() <= kMaxIndexedParts;
}

}  // namespace

std::shared_ptr<Snapshot> Scan(const ContainerFiles& files, const Survey& survey,
                               const Snapshot* earlier, uint64_t salt, const LoadOptions& options) {
  const ScanCache cache(options.open.scan_cache, files, salt);
  auto cached = cache.Load();
  if (const auto& own = options.earlier_scan; !cached && own && earlier == nullptr) {
    cached = std::make_shared<Snapshot>(files, own->manifest(), own->catalog(), own->source());
  }
  try {
    // Found later, damage to this copy would pass for damage to the container's own catalog.
    if (cached && earlier != nullptr) cached->catalog().Verify();
  } catch (const TableDamageError&) {
    cached = nullptr;
  }
  if (cached && FitOf(cached->manifest(), survey, files, true).is_exact) return cached;
  if (earlier == nullptr && SuitsIndexes(survey, options.open)) {
    try {
      return Snapshot::FromIndexes(files, ManifestOf(survey));
    } catch (const NeedsScanError&) {  // The scan reports whatever is wrong.
    }
  }
  std::shared_ptr<Snapshot> scanned;
  try {
    scanned = earlier != nullptr ? Reconcile(files, survey, *earlier)
                                 : ScanIntoCatalog(files, survey, cached.get());
  } catch (const TableDamageError&) {
    if (earlier != nullptr) throw;
    scanned = ScanIntoCatalog(files, survey);
  }
  // An empty container is quicker to scan than to look up.
  if (std::any_of(survey.parts.begin(), survey.parts.end(),
                  [](const PartInfo& part) { return part.length > part.header.size; })) {
    cache.Save(*scanned);
  }
  return scanned;
}

std::shared_ptr<Snapshot> Rescan(const Snapshot& snapshot, const OpenOptions& options,
                                 bool salvage) {
  const ContainerFiles& files = snapshot.files();
  const Survey survey = SurveyParts(files.layout, *files.pool, &snapshot.manifest());
  if (salvage) return Salvage(files, survey, snapshot);
  auto scanned = ScanIntoCatalog(files, survey);
  ScanCache(options.scan_cache, files, 0).Save(*scanned);
  return scanned;
}

}  // namespace seqfs
