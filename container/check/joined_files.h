#pragma once

// SequenceFiles that were joined end to end, as by `cat part-* > all.seq`.

#include "container/check.h"
#include "container/snapshot/snapshot.h"

namespace seqfs {

// Copies each file that follows a second header in one of the manifest's parts to a staged part, so
// that a scan and a commit take its records in. Draws their ids from `manifest`, and returns them
// as a survey would.
std::vector<PartInfo> StageJoinedFiles(const Snapshot& snapshot, Manifest& manifest,
                                       const Reporter& report);

}  // namespace seqfs
