#include "container/records/map_order.h"

#include <algorithm>

namespace seqfs {

void SortAsHashMap(std::vector<MapEntry>& entries, uint32_t& table_size) {
  // A small table grows when a bucket gets too long. A larger one turns that bucket into a tree,
  // whose order is not reproduced here.
  constexpr ptrdiff_t kLongestBucket = 8;
  constexpr uint32_t kSmallestWithTrees = 64;
  constexpr uint32_t kLargest = 1 << 30;
  const auto bucket_of = [&](const MapEntry& entry) {
    return (entry.key_hash ^ entry.key_hash >> 16) & (table_size - 1);
  };
  for (auto added = entries.begin(); added != entries.end(); ++added) {
    if (table_size < kSmallestWithTrees &&
        std::ranges::count(entries.begin(), added, bucket_of(*added), bucket_of) >=
            kLongestBucket) {
      table_size *= 2;
    }
    if (added - entries.begin() >= table_size / 4 * 3 && table_size < kLargest) table_size *= 2;
  }
  std::ranges::stable_sort(entries, {}, bucket_of);
}

}  // namespace seqfs
