#pragma once

#include <vector>

#include "container/storage/storage.h"

namespace seqfs {

// Finds the sequential passes among the reads of one file, and says what to fetch ahead of them.
// Several may run at once, and each may be somewhat out of order. One thread at a time.
class ReadAhead {
 public:
  explicit ReadAhead(uint64_t max_window) : max_window_(max_window) {}

  // `is_miss` tells that some of `read` is neither cached nor on its way. The result may be empty,
  // and may reach past the file's end.
  Span Note(Span read, bool is_miss);

  // The size of the requests that `ahead` bytes are fetched in, side by side.
  static uint64_t RequestSize(uint64_t ahead);

 private:
  struct Pass {
    uint64_t reached;  // By its reads.
    uint64_t fetched;
    uint64_t consumed;
    uint32_t misses;
  };

  [[nodiscard]] uint64_t WindowOf(const Pass& pass) const;

  const uint64_t max_window_;
  std::vector<Pass> passes_;  // The latest first.
};

}  // namespace seqfs
