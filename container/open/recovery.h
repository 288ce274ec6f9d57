#pragma once

// Finds the newest state of a container, whatever has stopped its last writer.

#include <memory>
#include <string>
#include <vector>

#include "container/open/loader.h"
#include "container/tree/tree.h"
#include "container/work/tenure.h"

namespace seqfs {

struct Recovered {
  std::unique_ptr<Tree> tree;
  HiddenFiles hidden;  // Its journal has been read to its end.
  // The highest serial in the journal's last file. Empty unless a journal has been replayed.
  std::optional<Serial> last_serial;
  Findings findings;
  std::vector<std::string> spent_journal_files;
  bool has_own_names = false;  // The catalog holds more than a scan would find.
};

// Changes nothing, and may run beside a writer.
Recovered RecoverInMemory(const Layout& layout, const LoadOptions& options);
// First finishes a commit that was cut off.
Recovered RecoverOnDisk(const Layout& layout, Tenure& tenure, const LoadOptions& options);

// What is said when the catalog of a container with names of its own has turned out to be damaged.
std::string DescribeRebuild(const Error& cause);

}  // namespace seqfs
