#pragma once

#include <absl/functional/function_ref.h>

#include <vector>

#include "container/base/task.h"
#include "container/parts/slices.h"

namespace seqfs {

// Reads the keys of all jobs on all cores. `consume` gets each job's ranges in order, on the
// calling thread, together with the job's index.
void ScanParts(const std::vector<ScanJob>& jobs, const TaskOptions& task,
               absl::FunctionRef<void(size_t job, const ScannedRange& scanned)> consume);

}  // namespace seqfs
