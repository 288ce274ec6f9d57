#include "container/convert.h"

#include "fusefs/commands/commands.h"
#include "fusefs/mount/control.h"
#include "fusefs/terminal/interruption.h"

namespace seqfs {

ExitCode ConvertCommand::Run() const {
  LetMountFollowMove(destination);
  UnwindOnSignals();
  return Convert(container, destination, create_options) ? ExitCode::kSuccess : ExitCode::kDamaged;
}

}  // namespace seqfs
