#include "container/convert.h"

#include "fusefs/commands/commands.h"
#include "fusefs/terminal/interruption.h"

namespace seqfs {

ExitCode ConvertCommand::Run() const {
  UnwindOnSignals();
  Convert(container, destination, create_options);
  return ExitCode::kSuccess;
}

}  // namespace seqfs
