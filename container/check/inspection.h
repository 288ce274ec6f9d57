#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "container/core/core.h"

namespace seqfs {

// All that is wrong with a container.
struct Inspection {
  uint64_t files = 0;
  std::map<std::string, std::string> damaged_files;  // The cause, by path.
  std::vector<std::string> faults;                   // The others.
  std::set<uint64_t> damaged_parts;
  std::set<uint64_t> untidy_parts;  // A rewrite would lose nothing.
  std::set<uint64_t> bad_indexes;
};

Inspection Inspect(Core& core);

}  // namespace seqfs
