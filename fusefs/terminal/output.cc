#include "fusefs/terminal/output.h"

#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "container/base/text.h"
#include "fusefs/support/fail.h"

namespace seqfs {
namespace {

bool has_printed = false;

[[noreturn]] void FailOutput() {
  if (errno == EPIPE) {  // Our caller had the signal ignored.
    std::signal(SIGPIPE, SIG_DFL);
    std::raise(SIGPIPE);
  }
  FailSystem("standard output", "write");
}

}  // namespace

void Print(std::string_view bytes) {
  has_printed = true;
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size()) FailOutput();
}

void FlushOutput() {
  if (std::fflush(stdout) != 0) FailOutput();
  // NFS reports a failed write when any descriptor of the file is closed.
  const int copy = has_printed ? dup(STDOUT_FILENO) : -1;
  if (copy >= 0 && close(copy) != 0) FailOutput();
}

bool OutputIsTerminal() {
  static const bool is_terminal = isatty(STDOUT_FILENO) != 0;
  return is_terminal;
}

std::string ForOutput(std::string_view text) {
  return OutputIsTerminal() ? EscapeUnprintable(text) : std::string(text);
}

}  // namespace seqfs
