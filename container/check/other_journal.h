#pragma once

#include "container/check.h"
#include "container/container.h"

namespace seqfs {

// For a journal from another line of history: copies each file that it has written, and that the
// container does not have with the same content, to a new directory at the top.
void SaveFilesOfOtherJournal(Container& container, const Reporter& report);

}  // namespace seqfs
