#include <csignal>
#include <exception>

#include "fusefs/command_line.h"
#include "fusefs/terminal/messages.h"

int main(int argc, char** argv) {
  seqfs::ReportToStderr();
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then an error like a full disk.
  try {
    return static_cast<int>(seqfs::RunCommandLine({argv + 1, argv + argc}));
  } catch (const std::exception& failure) {
    return static_cast<int>(seqfs::Report(failure));
  }
}
