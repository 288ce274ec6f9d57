#include "container/snapshot/successor.h"

#include <algorithm>

namespace seqfs {
namespace {

Manifest ContinueManifest(const Survey& survey, const Manifest& earlier) {
  Manifest manifest = ManifestOf(survey);
  manifest.part_size = earlier.part_size;
  manifest.next_id = earlier.next_id;
  manifest.next_inode = earlier.next_inode;
  manifest.next_part_number = std::max(manifest.next_part_number, earlier.next_part_number);
  manifest.directory_time = earlier.directory_time;
  for (PartInfo& part : manifest.parts) {
    if (!part.is_staged) part.id = manifest.next_id++;
  }
  return manifest;
}

}  // namespace

ScanPlan PlanSuccessor(const ContainerFiles& files, const Survey& survey, const Manifest& earlier) {
  ScanPlan plan(ContinueManifest(survey, earlier));
  Manifest& manifest = plan.manifest();
  for (size_t i = 0; i < manifest.parts.size(); ++i) {
    const PartInfo& part = manifest.parts[i];
    const PartInfo* known = part.is_staged ? nullptr : FindPart(earlier.parts, part.name);
    if (known == nullptr) continue;
    const Likeness likeness = Compare(*known, part, files.layout, *files.pool);
    if (likeness != Likeness::kOther) plan.Keep(i, *known, likeness);
  }
  for (const PartInfo& known : earlier.parts) {
    if (known.is_staged) plan.KeepStaged(known);
  }
  // The header on disk counts only if all parts are new: that of a known part may be damaged.
  if (plan.KeepsPublishedPart() || manifest.model.size == 0) {
    manifest.model = earlier.model;
    manifest.has_map_files = earlier.has_map_files;
  }
  return plan;
}

void CarryOverNames(absl::FunctionRef<std::unique_ptr<Cursor>()> open_rows,
                    CatalogBuilder& builder) {
  const ScanPlan& plan = builder.plan();
  absl::flat_hash_map<uint64_t, uint32_t> surviving_links;
  ForEachRow(*open_rows(), [&](std::string_view, Entry& entry) {
    if (entry.attributes.links > 1 && (!entry.record || plan.PositionOf(entry))) {
      ++surviving_links[entry.attributes.inode];
    }
  });
  ForEachRow(*open_rows(), [&](std::string_view key, Entry& entry) {
    const std::string path = RowPath(key);
    if (!plan.PositionOf(entry)) {
      if (entry.attributes.IsRegular()) return builder.AddLostFile(path, entry);
      // A directory that only keys gave rise to comes back if they are still there.
      if (entry.is_implied || (entry.record && entry.inherits_access)) return;
      entry.record.reset();
    }
    uint32_t& links = entry.attributes.links;
    if (links > 1) links = surviving_links[entry.attributes.inode];
    builder.AddNamedRow(path, entry);
  });
}

bool IsUnrelated(const Snapshot& successor, const CatalogBuilder& builder,
                 const Manifest& earlier) {
  return !builder.plan().KeepsAnyPart() && !builder.found_lost_name() &&
         !successor.manifest().parts.empty() && !earlier.parts.empty();
}

std::shared_ptr<Snapshot> StartAfresh(const ContainerFiles& files, const ScanPlan& plan) {
  CatalogBuilder builder(files, plan, plan.manifest().next_id);
  builder.Scan();
  return builder.Finish();
}

}  // namespace seqfs
