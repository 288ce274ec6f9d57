#include "container/snapshot/scan.h"

#include "container/snapshot/catalog_builder.h"

namespace seqfs {
namespace {

void KeepCachedParts(const ContainerFiles& files, const Manifest& cached, ScanPlan& plan) {
  for (size_t i = 0; i < plan.manifest().parts.size(); ++i) {
    PartInfo& part = plan.manifest().parts[i];
    const PartInfo* known = part.is_staged ? nullptr : FindPart(cached.parts, part.name);
    if (known == nullptr) continue;
    const Likeness likeness = Compare(*known, part, files.layout, *files.pool);
    const bool was_written_in_place =
        likeness == Likeness::kSame && known->change_stamp != part.change_stamp;
    if (likeness == Likeness::kOther || was_written_in_place) continue;
    // Ids settle which record wins a name, so they have to be those of a scan without a cache.
    const uint64_t id = part.id;
    plan.Keep(i, *known, likeness);
    part.id = id;
  }
}

}  // namespace

std::shared_ptr<Snapshot> ScanIntoCatalog(const ContainerFiles& files, const Survey& survey,
                                          const Snapshot* cached) {
  ScanPlan plan(ManifestOf(survey));
  if (cached != nullptr) KeepCachedParts(files, cached->manifest(), plan);
  CatalogBuilder builder(files, std::move(plan), /*inode_seed=*/0);
  builder.Scan();
  if (cached != nullptr) {
    ForEachRow(*cached->catalog().Rows(), [&](std::string_view, Entry& entry) {
      if (const auto position = builder.plan().PositionOf(entry)) {
        builder.AddRecord(*position, std::move(*entry.record), entry.attributes.size);
      }
    });
  }
  return builder.Finish();
}

}  // namespace seqfs
