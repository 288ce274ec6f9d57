#pragma once

#include <string>
#include <vector>

#include "container/walk.h"
#include "fusefs/terminal/failures.h"

namespace seqfs {

// Copies what is at and below `paths` into `folder`, which is made if it is missing. The paths are
// normal, and none is below another. A file that fails is added to `failures`.
void Export(Container& container, const std::vector<std::string>& paths, const std::string& folder,
            bool overwrite, Failures& failures);

}  // namespace seqfs
