#include <algorithm>

#include "fusefs/commands/commands.h"
#include "fusefs/support/fail.h"
#include "fusefs/terminal/output.h"

namespace seqfs {

ExitCode TextCommand::Run() const {
  if (follows && containers.size() > 1)
    Fail(EINVAL, "--follow takes one container; name their folder");
  if (std::ranges::contains(containers, "-"))
    Fail(EINVAL, "-: a container cannot be read from standard input; name a path or a URL");
  PrintOptions options = printing;
  options.escapes = OutputIsTerminal();
  ReadOptions reading{.limit = limit, .follows = follows};
  ExitCode code = ExitCode::kSuccess;
  for (const std::string& container : containers) {
    const ReadResult result =
        PrintRecords(container, reading, options, [&](std::string_view lines) {
          Print(lines);
          options.continues_json = true;
          if (follows) FlushOutput();
        });
    if (reading.limit) *reading.limit -= result.records;
    if (result.has_damage) code = ExitCode::kDamaged;
    if (result.has_uncommitted_changes && code == ExitCode::kSuccess) code = ExitCode::kUncommitted;
  }
  return code;
}

}  // namespace seqfs
