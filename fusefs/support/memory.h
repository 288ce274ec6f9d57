#pragma once

#include <malloc.h>

namespace seqfs {

// The allocator keeps what each thread has freed, so a daemon would grow to the sum of all peaks.
inline void ReturnFreeMemory() { malloc_trim(0); }

}  // namespace seqfs
