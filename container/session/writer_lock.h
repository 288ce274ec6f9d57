#pragma once

#include <memory>

#include "container/parts/layout.h"

namespace seqfs {

// Waits for a writer that is finishing, and briefly for one that may be about to: a daemon learns
// of an unmount only after `umount` has returned. Returns whether no writer is left.
bool AwaitWriter(const Layout& layout);

// Waits in the same way. Throws Error(EBUSY) if another writer stays.
std::unique_ptr<WriterLock> LockForWriting(const Layout& layout);

}  // namespace seqfs
