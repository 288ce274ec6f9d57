#pragma once

#include <sys/types.h>

namespace seqfs {

// Whether a signal is ending that thread. The kernel cannot end it before its request is answered.
// FUSE's own interrupts also come for signals that a program handles, which would then meet EINTR
// in calls such as stat.
bool IsBeingKilled(pid_t thread);

}  // namespace seqfs
