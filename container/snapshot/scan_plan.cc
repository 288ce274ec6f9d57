#include "container/snapshot/scan_plan.h"

#include <algorithm>
#include <charconv>
#include <utility>

namespace seqfs {
namespace {

// Returns a number above the one in any name such as "part-00007" or "part-r-00007".
uint64_t NextPartNumber(const std::vector<PartInfo>& parts) {
  uint64_t next = 0;
  for (const PartInfo& part : parts) {
    const size_t digits = part.name.find_first_of("0123456789");
    uint32_t number = 0;
    if (part.name.starts_with("part-") && digits != std::string::npos) {
      std::from_chars(&part.name[digits], part.name.data() + part.name.size(), number);
      next = std::max<uint64_t>(next, uint64_t{number} + 1);
    }
  }
  return next;
}

}  // namespace

Manifest ManifestOf(const Survey& survey) {
  Manifest manifest{.model = survey.model,
                    .has_map_files = survey.parts.empty() || survey.parts[0].is_map_file,
                    .next_part_number = NextPartNumber(survey.parts),
                    .parts = survey.parts};
  manifest.lineage.container = survey.container;
  for (PartInfo& part : manifest.parts) {
    if (!part.is_staged) part.id = manifest.next_id++;
    manifest.directory_time = std::max(manifest.directory_time, part.mtime);
  }
  return manifest;
}

ScanPlan::ScanPlan(Manifest manifest) : manifest_(std::move(manifest)) {
  for (const PartInfo& part : manifest_.parts) extents_.push_back({.start = part.header.size});
}

void ScanPlan::Keep(size_t position, const PartInfo& known, Likeness likeness) {
  PartInfo& part = manifest_.parts[position];
  const PartInfo found = std::exchange(part, known);
  part.live_records = 0;  // They are counted again as they get their names.
  part.mtime = found.mtime;
  part.change_stamp = found.change_stamp;
  kept_[known.id] = position;
  extents_[position] = {.counted_end = known.records_end};
  if (likeness == Likeness::kGrown) {
    part.length = found.length;
    ScanKeptPartFrom(position, known.records_end);
  }
}

void ScanPlan::KeepStaged(const PartInfo& known) {
  manifest_.parts.push_back(known);
  extents_.emplace_back();
  Keep(extents_.size() - 1, known, Likeness::kSame);
}

void ScanPlan::RescanKeptParts() {
  for (const auto& [id, position] : kept_) {
    ScanKeptPartFrom(position, manifest_.parts[position].header.size);
  }
}

void ScanPlan::ScanKeptPartFrom(size_t position, uint64_t offset) {
  extents_[position].start = offset;
  if (offset == 0) return;
  // The scan finds these gaps again if they are still there.
  std::erase_if(manifest_.parts[position].gaps,
                [&](const Gap& gap) { return gap.span.offset >= offset; });
}

bool ScanPlan::KeepsPublishedPart() const {
  return std::ranges::any_of(
      kept_, [&](const auto& kept) { return !manifest_.parts[kept.second].is_staged; });
}

std::optional<size_t> ScanPlan::PositionOf(const Entry& earlier_row) const {
  const auto found = earlier_row.record ? kept_.find(earlier_row.record->part) : kept_.end();
  return found != kept_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace seqfs
