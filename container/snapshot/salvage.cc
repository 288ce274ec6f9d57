#include "container/snapshot/salvage.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "container/snapshot/successor.h"

namespace seqfs {
namespace {

// The position of a record's part, the offset of its unit, and its index within that unit.
using RecordPlace = std::tuple<size_t, uint64_t, uint32_t>;

RecordPlace PlaceOf(size_t position, const Record& record) {
  return {position, record.unit.offset, record.index};
}

}  // namespace

std::shared_ptr<Snapshot> Salvage(const ContainerFiles& files, const Survey& survey,
                                  const Snapshot& damaged) {
  ScanPlan plan = PlanSuccessor(files, survey, damaged.manifest());
  plan.manifest().lineage = damaged.manifest().lineage;
  plan.RescanKeptParts();

  const auto sound_rows = [&] { return damaged.catalog().SalvageRows(); };
  std::vector<RecordPlace> named;
  ForEachRow(*sound_rows(), [&](std::string_view, Entry& entry) {
    if (const auto position = plan.PositionOf(entry)) {
      named.push_back(PlaceOf(*position, *entry.record));
    }
  });
  std::ranges::sort(named);

  CatalogBuilder builder(files, plan, plan.manifest().next_id);
  CarryOverNames(sound_rows, builder);
  builder.Scan([&](size_t position, const Record& record) {
    return std::ranges::binary_search(named, PlaceOf(position, record));
  });
  auto salvaged = builder.Finish();
  if (IsUnrelated(*salvaged, builder, damaged.manifest())) return StartAfresh(files, plan);
  return salvaged;
}

}  // namespace seqfs
