#pragma once

#include <string>
#include <vector>

#include "container/open/hidden_files.h"

namespace seqfs {

// Judges the later files of a journal to which no first file leads, as a crash or a copy over a
// copy leaves them. Returns the names of those that are proved to be of no more use, and adds the
// others to the leftovers. The journal of `hidden` has been read to its end.
std::vector<std::string> JudgeStrayJournalFiles(const Layout& layout, const HiddenFiles& hidden,
                                                Findings& findings);

}  // namespace seqfs
