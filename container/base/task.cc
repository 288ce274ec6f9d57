#include "container/base/task.h"

#include <sys/eventfd.h>

#include "container/base/fail.h"

namespace seqfs {

Cancellation::Cancellation() : event_(eventfd(0, EFD_CLOEXEC)) {
  if (!event_) FailSystem("an event descriptor", "create");
}

void Cancellation::Cancel() noexcept {
  const int interrupted_errno = errno;
  is_cancelled_ = true;
  eventfd_write(event_.get(), 1);
  errno = interrupted_errno;
}

void TaskOptions::FailIfCancelled() const {
  if (cancellation != nullptr && cancellation->IsCancelled()) Fail(EINTR, "interrupted");
}

}  // namespace seqfs
