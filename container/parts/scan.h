#pragma once

#include <absl/functional/function_ref.h>

#include <vector>

#include "container/base/task.h"
#include "container/parts/part.h"

namespace seqfs {

struct ScanJob {
  const Part* part;
  Span range;  // Starts at a record or a sync entry, and ends with the file.
};

// Reads the keys of all jobs on all cores. `consume` gets each job's ranges in order, on the
// calling thread, together with the job's index.
void ScanParts(const std::vector<ScanJob>& jobs, const TaskOptions& task,
               absl::FunctionRef<void(size_t job, const ScannedRange& scanned)> consume);

}  // namespace seqfs
