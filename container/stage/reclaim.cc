#include "container/stage/reclaim.h"

#include <algorithm>

#include "container/snapshot/part_rows.h"
#include "container/stage/record_pump.h"

namespace seqfs {
namespace {

double LiveShare(const PartInfo& part) {
  if (part.live_records == 0) return 0;
  if (part.weight == 0) return 1;  // An earlier release has staged it.
  return 1 - static_cast<double>(part.dead_weight) / static_cast<double>(part.weight);
}

uint64_t LiveSize(const PartInfo& part) {
  return static_cast<uint64_t>(static_cast<double>(part.length) * LiveShare(part));
}

// Those that take the least room come first, and what they free lets a later fold take more.
PartIds PartsWorthReclaiming(const Manifest& manifest, uint64_t room) {
  constexpr double kMostLive = 2.0 / 3;
  std::vector<const PartInfo*> parts;
  for (const PartInfo& part : manifest.parts) {
    if (part.is_staged && part.is_ours && LiveShare(part) <= kMostLive) parts.push_back(&part);
  }
  std::ranges::sort(parts, {}, [](const PartInfo* part) { return LiveSize(*part); });
  PartIds chosen;
  for (const PartInfo* part : parts) {
    if (LiveSize(*part) > room) break;
    room -= LiveSize(*part);
    chosen.insert(part->id);
  }
  return chosen;
}

}  // namespace

bool HasPartsToReclaim(const Manifest& manifest) {
  return !PartsWorthReclaiming(manifest, UINT64_MAX).empty();
}

std::shared_ptr<Snapshot> ReclaimStagedParts(std::shared_ptr<Snapshot> staged, uint64_t room) {
  const PartIds chosen = PartsWorthReclaiming(staged->manifest(), room);
  if (chosen.empty()) return staged;
  Sorter records;
  uint64_t work = 0;
  ForEachRowOf(*staged, chosen, [&](std::string_view row, Entry& entry) {
    const PendingRecord moved{std::string(row), entry.record->key, entry.record->replaces, entry};
    records.Add(SortKeyOf(moved, staged->key_class(), RecordOrder::kKeyThenPlace), Pack(moved));
    work += WeightOf(entry);
  });

  Stage stage(*staged);
  auto& parts = stage.manifest().parts;
  std::erase_if(parts, [&](const PartInfo& part) { return chosen.contains(part.id); });
  Progress progress("storing", work, staged->files().task);
  RecordPump pump(*staged, stage, NewParts(stage), progress);
  for (const auto rows = records.Finish(); rows->Next();) {
    pump.Add(Unpack<PendingRecord>(rows->value()));
  }
  for (PartInfo& part : pump.Finish()) parts.push_back(std::move(part));
  return stage.Finish();
}

}  // namespace seqfs
