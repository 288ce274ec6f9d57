#include "container/commit/plan.h"

#include <algorithm>

namespace seqfs {
namespace {

using Kind = Plan::Rewrite::Kind;

constexpr size_t kSmallPartsLeftAlone = 4;

// What it costs to rewrite a part.
uint64_t WeightOf(const PartInfo& part) { return part.length + 512 * part.records; }

// Small parts merge with others of their size, so each record moves only a few times while their
// number stays logarithmic.
std::vector<const PartInfo*> SmallPartsToMerge(std::vector<const PartInfo*> parts) {
  if (parts.size() <= kSmallPartsLeftAlone) return {};
  std::sort(parts.begin(), parts.end(),
            [](const auto* a, const auto* b) { return WeightOf(*a) < WeightOf(*b); });
  std::vector<const PartInfo*> group;
  uint64_t weight = 0;
  for (const PartInfo* part : parts) {
    if (WeightOf(*part) > 2 * weight) {
      if (group.size() > 1) break;
      group.clear();
      weight = 0;
    }
    group.push_back(part);
    weight += WeightOf(*part);
  }
  if (group.size() == 1) group.clear();
  return group;
}

Plan PlanFolder(const Manifest& manifest) {
  Plan plan{{{Kind::kMerge}}, {}};
  std::vector<const PartInfo*> small;
  for (const PartInfo& part : manifest.parts) {
    if (!part.is_ours && part.HasDeadRecords()) {
      plan.sources[part.id] = plan.rewrites.size();
      plan.rewrites.push_back({Kind::kReplace, &part});
    } else if (part.HasDeadRecords()) {
      plan.sources[part.id] = 0;
    } else if (part.is_ours && WeightOf(part) < manifest.part_size / 32) {
      small.push_back(&part);
    }
  }
  for (const PartInfo* part : SmallPartsToMerge(small)) plan.sources[part->id] = 0;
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
  Plan plan{{}, {}, true};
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
    ForEachRowOf(snapshot, plan.sources, [&](std::string_view, Entry& entry) {
      receives[snapshot.key_class().Partition(entry.record->key, receives.size()).value()] = true;
    });
  }
  const bool is_single = snapshot.layout().shape != Shape::kFolder;
  for (size_t i = 0; i < receives.size(); ++i) {
    Plan::Rewrite& rewrite = plan.rewrites[i];
    const PartInfo& target = *rewrite.target;
    if (!receives[i] && !target.HasDeadRecords()) {
      rewrite = {Kind::kMerge};  // Of nothing.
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

Plan PlanCommit(const Snapshot& staged, bool may_append) {
  const bool is_free = staged.layout().shape == Shape::kFolder && !staged.manifest().is_partitioned;
  return is_free ? PlanFolder(staged.manifest()) : PlanFixedParts(staged, may_append);
}

void ForEachRowOf(const Snapshot& snapshot, const absl::flat_hash_map<uint64_t, size_t>& parts,
                  absl::FunctionRef<void(std::string_view key, Entry& entry)> visit) {
  uint64_t oldest = UINT64_MAX;
  for (const auto& part : parts) {
    if (snapshot.InfoOf(part.first).live_records > 0) oldest = std::min(oldest, part.first);
  }
  const auto& tables = snapshot.manifest().tables;
  const auto newer = std::count_if(tables.begin(), tables.end(),
                                   [&](const TableInfo& table) { return table.id > oldest; });
  Entry entry;
  for (const auto rows = snapshot.catalog().Rows(newer); rows->Next();) {
    Unpacker{rows->value()}(entry);
    if (entry.record && parts.contains(entry.record->part)) visit(rows->key(), entry);
  }
}

}  // namespace seqfs
