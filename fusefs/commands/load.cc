#include <unistd.h>

#include "container/location.h"
#include "fusefs/commands/commands.h"
#include "fusefs/mount/control.h"
#include "fusefs/support/fail.h"
#include "fusefs/terminal/interruption.h"

namespace seqfs {

ExitCode LoadCommand::Run() const {
  RequireLocal(container);
  if (source == "-" && isatty(STDIN_FILENO) != 0)
    Fail(EINVAL, "name a file of lines, or pipe them in");
  LetMountFollowMove(container);
  LoadRecordsOptions loading = options;
  loading.task = InterruptibleTask();
  CancelOnSignals();
  LoadRecords(container, source, loading);
  return ExitCode::kSuccess;
}

}  // namespace seqfs
