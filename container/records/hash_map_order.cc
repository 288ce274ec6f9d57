#include "container/records/hash_map_order.h"

#include <algorithm>

namespace seqfs {

void HashMapOrder::Add(uint32_t key_hash, std::string_view printed) {
  // A small table grows when a bucket gets too long. A larger one turns that bucket into a tree,
  // whose order is not reproduced here.
  constexpr ptrdiff_t kLongestBucket = 8;
  constexpr uint32_t kSmallestWithTrees = 64;
  constexpr uint32_t kLargest = 1 << 30;
  const Entry added =
      entries_.emplace_back(key_hash ^ key_hash >> 16, printed_.size(), printed.size());
  printed_.append(printed);
  const auto shares_bucket = [&](const Entry& entry) { return BucketOf(entry) == BucketOf(added); };
  if (table_size_ < kSmallestWithTrees &&
      std::ranges::count_if(entries_, shares_bucket) > kLongestBucket) {
    table_size_ *= 2;
  }
  if (entries_.size() > table_size_ / 4 * 3 && table_size_ < kLargest) table_size_ *= 2;
}

void HashMapOrder::AppendTo(std::string& out) {
  std::ranges::stable_sort(entries_, {}, [this](const Entry& entry) { return BucketOf(entry); });
  for (const Entry& entry : entries_) {
    out.append(&entry == entries_.data() ? "" : ", ").append(printed_, entry.offset, entry.size);
  }
}

}  // namespace seqfs
