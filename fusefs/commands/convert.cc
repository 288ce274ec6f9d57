#include "container/convert.h"

#include "fusefs/commands/commands.h"
#include "fusefs/mount/control.h"
#include "fusefs/terminal/interruption.h"

namespace seqfs {

ExitCode ConvertCommand::Run() const {
  LetMountFollowMove(destination);
  CancelOnSignals();
  const bool is_whole = Convert(container, destination, create_options, InterruptibleTask());
  return is_whole ? ExitCode::kSuccess : ExitCode::kDamaged;
}

}  // namespace seqfs
