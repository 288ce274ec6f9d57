#pragma once

#include "container/base/cache.h"
#include "container/parts/decoded_units.h"

namespace seqfs {

// What lets many files be read in turns without decoding any of them over and over. The parts of a
// container share it, and its bounds do not depend on the size of the container's cache.
struct ReadingState {
  // Holds, for each large value that is being read, its key and where its chunks are. An entry
  // counts as at least kLeastUnitCost, so there are at most 1,024.
  static constexpr uint64_t kLeastUnitCost = 32 * kKiB;
  Cache large_units{1024 * kLeastUnitCost};
  // Has an empty entry for each of the last units that were decoded in memory and could be spilled.
  Cache decoded_before{65536};
  DecodedUnits decoded_units;
};

}  // namespace seqfs
