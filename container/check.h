#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "container/options.h"

namespace seqfs {

// Takes one line of a report. It may hold keys, which are untrusted bytes.
using Reporter = std::function<void(std::string_view line)>;

struct CheckResult {
  uint64_t files = 0;
  uint64_t faults = 0;
  bool has_uncommitted_changes = false;
};

// Reads and verifies all of a container, and reports each fault. Changes nothing.
CheckResult Check(const std::string& path, OpenOptions options, const Reporter& report);

// Makes a container sound and commits it, reporting each thing that it does. What can be read of a
// damaged file is saved as NAME.damaged. Parts and journals that it has to replace are kept in the
// hidden folder.
void Repair(const std::string& path, OpenOptions options, const Reporter& report);

}  // namespace seqfs
