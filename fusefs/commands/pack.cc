#include "container/pack.h"

#include <sys/resource.h>

#include "container/location.h"
#include "fusefs/commands/commands.h"
#include "fusefs/commands/committing.h"
#include "fusefs/mount/control.h"
#include "fusefs/terminal/failures.h"
#include "fusefs/terminal/interruption.h"

namespace seqfs {
namespace {

// Packing keeps a folder open at each level, and the usual soft limit is below kMaxDepth.
void RaiseOpenFileLimit() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace

ExitCode PackCommand::Run() const {
  RequireLocal(container);
  const bool is_new = !StatLocalPath(container);
  LetMountFollowMove(container);
  RaiseOpenFileLimit();
  Failures failures;
  PackFiles(container, sources,
            {.create = create_options,
             .keeps_archives = keeps_archives,
             .zip_encoding = zip_encoding,
             .on_failure = [&](const Error& error) { failures.Add(error); },
             .on_start = CancelOnSignals,
             .task = InterruptibleTask()});
  if (!is_new) SuggestCompaction(container);
  return failures.exit_code();
}

}  // namespace seqfs
