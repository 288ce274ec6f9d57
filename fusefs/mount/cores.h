#pragma once

#include <sched.h>

#include <cstddef>

namespace seqfs {

// Returns the number of cores that the daemon may run on, which can be fewer than the machine has.
inline size_t CountDaemonCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace seqfs
