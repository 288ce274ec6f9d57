#include "container/extract.h"

#include "container/location.h"
#include "fusefs/commands/commands.h"
#include "fusefs/terminal/failures.h"
#include "fusefs/terminal/interruption.h"

namespace seqfs {

ExitCode ExtractCommand::Run() const {
  RequireLocal(folder);  // Opening the container can take long, so this is refused first.
  const TaskOptions task = InterruptibleTask();
  Container opened(container, {.task = task});
  CancelOnSignals();
  Failures failures;
  ExtractFiles(opened, folder,
               {.paths = paths,
                .overwrite = overwrite,
                .on_failure = [&](const Error& error) { failures.Add(error); },
                .task = task});
  return opened.MayLackFiles() ? ExitCode::kDamaged : failures.exit_code();
}

}  // namespace seqfs
