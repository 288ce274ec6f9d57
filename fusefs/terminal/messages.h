#pragma once

#include <exception>
#include <string_view>

#include "container/base/task.h"
#include "fusefs/terminal/exit_code.h"

namespace seqfs {

// Returns a reporter that keeps a progress line on stderr, or an empty one if that is no terminal.
ProgressReporter TerminalProgress();

// Sends Log to stderr, one escaped line each, and shows progress if that is a terminal.
void ReportToStderr();
// For a command that opens a container several times, and would repeat what it finds there.
void SayEachMessageOnce();
// For a daemon that has left its terminal.
void ReportToSyslog();

// Logs the failure, and says how the program should end.
ExitCode Report(const std::exception& failure);

}  // namespace seqfs
