#include "container/check.h"

#include <fmt/format.h>

#include "container/base/observer.h"
#include "container/base/text.h"
#include "container/location.h"
#include "fusefs/commands/commands.h"
#include "fusefs/terminal/messages.h"
#include "fusefs/terminal/output.h"

namespace seqfs {

ExitCode CheckCommand::Run() const {
  const auto print = [](std::string_view line) { Print(EscapeUnprintable(line) + '\n'); };
  SayEachMessageOnce();
  if (repair) Repair(container, {}, print);
  const CheckResult result = Check(container, {}, print);
  const std::string name = WithoutSecrets(container);
  if (result.faults > 0) {
    Log(fmt::format(
        "{}: {} {} found{}", name, result.faults, result.faults == 1 ? "fault" : "faults",
        repair ? " that cannot be repaired" : "; to save what can be saved, " + HowToRepair(name)));
    return ExitCode::kDamaged;
  }
  if (result.has_uncommitted_changes) {
    Log(fmt::format("{0}: sound, but Hadoop does not see all of it yet; run 'seqfs commit {0}'",
                    name));
    return ExitCode::kUncommitted;
  }
  print(fmt::format("{}: sound, {} {}", name, result.files, result.files == 1 ? "file" : "files"));
  return ExitCode::kSuccess;
}

}  // namespace seqfs
