#include "container/snapshot/part_rows.h"

#include <algorithm>

#include "container/base/fail.h"

namespace seqfs {

void ForEachRowOf(const Snapshot& snapshot, const PartIds& parts,
                  absl::FunctionRef<void(std::string_view key, Entry& entry)> visit) {
  uint64_t oldest = UINT64_MAX;
  uint64_t expected = 0;
  for (const uint64_t id : parts) {
    expected += snapshot.InfoOf(id).live_records;
    if (snapshot.InfoOf(id).live_records > 0) oldest = std::min(oldest, id);
  }
  const auto newer = std::ranges::count_if(
      snapshot.manifest().tables, [&](const TableInfo& table) { return table.id > oldest; });
  uint64_t found = 0;
  Entry entry;
  for (const auto rows = snapshot.catalog().Rows(newer); rows->Next();) {
    Unpacker{rows->value()}(entry);
    if (!entry.record || !parts.contains(entry.record->part)) continue;
    ++found;
    visit(rows->key(), entry);
  }
  if (found != expected) {
    FailDamaged("{}: the catalog has {} records where the manifest counts {}",
                snapshot.layout().path, found, expected);
  }
}

}  // namespace seqfs
