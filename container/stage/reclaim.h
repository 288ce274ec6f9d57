#pragma once

#include <memory>

#include "container/snapshot/snapshot.h"

namespace seqfs {

// Stages a snapshot with the same files and with less dead weight. It lacks the staged parts that
// have no live record, and has the live records of those that are a third dead in new parts, as far
// as these fit in `room` bytes. Returns `staged` itself if there is nothing to gain.
std::shared_ptr<Snapshot> ReclaimStagedParts(std::shared_ptr<Snapshot> staged, uint64_t room);

// Whether there would be, with enough room.
bool HasPartsToReclaim(const Manifest& manifest);

}  // namespace seqfs
