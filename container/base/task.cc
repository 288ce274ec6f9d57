#include "container/base/task.h"

#include <fcntl.h>
#include <sys/eventfd.h>

#include "container/base/fail.h"

namespace seqfs {

Cancellation::Cancellation() : event_(eventfd(0, EFD_CLOEXEC)) {
  // In the place of a closed standard input, it would be waited on for input forever.
  if (event_ && event_.get() <= STDERR_FILENO) {
    event_ = Descriptor(fcntl(event_.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  }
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
