#include "container/store/plan.h"

#include <algorithm>

namespace seqfs {
namespace {

using Kind = Plan::Rewrite::Kind;

constexpr size_t kCrumbsLeftAlone = 4;

// A part ends just past the part size, so merging these leaves at most one such part.
bool IsSmall(const PartInfo& part, const Manifest& manifest) {
  return part.is_ours && part.length < manifest.part_size / 2;
}

Plan PlanFolder(const Manifest& manifest, bool compacts) {
  Plan plan{{{Kind::kMerge}}, {}};
  bool retires = false;
  for (const PartInfo& part : manifest.parts) {
    if (!part.HasDeadRecords()) continue;
    plan.sources[part.id] = part.is_ours ? 0 : plan.rewrites.size();
    if (!part.is_ours) plan.rewrites.push_back({Kind::kReplace, &part});
    retires |= part.is_ours && !part.is_staged;
  }
  // Folds can leave many tiny staged parts. No job has seen those, so they may be merged.
  std::vector<uint64_t> crumbs;
  for (const PartInfo& part : manifest.parts) {
    if (!part.is_ours) continue;
    if (part.is_staged && part.length < manifest.part_size / 32) crumbs.push_back(part.id);
    if ((retires && part.records == 0) || (compacts && IsSmall(part, manifest)))
      plan.sources[part.id] = 0;
  }
  if (crumbs.size() > kCrumbsLeftAlone) {
    for (const uint64_t id : crumbs) plan.sources[id] = 0;
  }
  return plan;
}

bool CanAppend(const Snapshot& snapshot, const PartInfo& target,
               const std::vector<const PartInfo*>& staged) {
  // A torn tail, a last sync entry and a doubled one all go in a rewrite.
  if (target.HasDeadRecords() || target.records == 0 || target.header.version != kNewestVersion ||
      target.length != target.records_end || target.has_doubled_sync) {
    return false;
  }
  const Writable& key_class = snapshot.key_class();
  return !target.is_map_file || std::all_of(staged.begin(), staged.end(), [&](const auto* part) {
    return key_class.SortKey(part->first_key) > key_class.SortKey(target.last_key);
  });
}

// For the shapes whose parts keep their number and their names.
Plan PlanFixedParts(const Snapshot& snapshot, bool may_append) {
  const Manifest& manifest = snapshot.manifest();
  Plan plan;
  std::vector<const PartInfo*> staged;
  for (const PartInfo& part : manifest.parts) {
    if (!part.is_staged) {
      plan.rewrites.push_back({Kind::kReplace, &part});
      continue;
    }
    staged.push_back(&part);
    plan.sources[part.id] = 0;
  }
  std::vector<bool> receives(plan.rewrites.size(), !manifest.is_partitioned && !staged.empty());
  if (manifest.is_partitioned) {
    ForEachRowOf(snapshot, plan.SourceIds(), [&](std::string_view, Entry& entry) {
      receives[snapshot.key_class().Partition(entry.record->key, receives.size()).value()] = true;
    });
  }
  const bool is_single = snapshot.layout().shape != Shape::kFolder;
  for (size_t i = 0; i < receives.size(); ++i) {
    Plan::Rewrite& rewrite = plan.rewrites[i];
    const PartInfo& target = *rewrite.target;
    if (!receives[i] && !target.HasDeadRecords()) {
      rewrite = {Kind::kMerge};  // No record is sent to it, so the part stays as it is.
    } else if (is_single && target.records == 0 && target.gaps.empty() && staged.size() == 1 &&
               !staged[0]->HasDeadRecords()) {
      rewrite.kind = Kind::kAdopt;
      plan.sources.clear();
    } else if (is_single && may_append && CanAppend(snapshot, target, staged)) {
      rewrite.kind = Kind::kAppend;
    } else {
      plan.sources[target.id] = i;
    }
  }
  return plan;
}

}  // namespace

PartIds Plan::SourceIds() const {
  PartIds ids;
  for (const auto& source : sources) ids.insert(source.first);
  return ids;
}

Plan PlanCommit(const Snapshot& staged, bool may_append, bool compacts) {
  const bool is_free = staged.layout().shape == Shape::kFolder && !staged.manifest().is_partitioned;
  return is_free ? PlanFolder(staged.manifest(), compacts) : PlanFixedParts(staged, may_append);
}

std::vector<const PartInfo*> PartsToCompact(const Manifest& manifest) {
  std::vector<const PartInfo*> parts;
  for (const PartInfo& part : manifest.parts) {
    if (!part.is_staged && IsSmall(part, manifest)) parts.push_back(&part);
  }
  if (parts.size() == 1) parts.clear();
  return parts;
}

size_t CountPartsWorthCompacting(const Manifest& manifest) {
  constexpr size_t kEnoughToSuggest = 16;
  // Parts that are not much below the part size do no harm, however many there are.
  const size_t tiny = std::ranges::count_if(manifest.parts, [&](const PartInfo& part) {
    return part.is_ours && !part.is_staged && part.length < manifest.part_size / 16;
  });
  return tiny >= kEnoughToSuggest ? PartsToCompact(manifest).size() : 0;
}

}  // namespace seqfs
