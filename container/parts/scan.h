#pragma once

#include <absl/functional/function_ref.h>

#include <vector>

#include "container/parts/part.h"

namespace seqfs {

struct ScanJob {
  const Part* part;
  Span range;  // Starts at a record or a sync entry, and ends with the file.
};

// Reads the keys of all jobs on all cores. `consume` gets each job's stretches in order, on the
// calling thread, together with the job's index.
void ScanParts(const std::vector<ScanJob>& jobs,
               absl::FunctionRef<void(size_t job, const Stretch& stretch)> consume);

}  // namespace seqfs
