#include "fusefs/terminal/interruption.h"

#include <atomic>
#include <csignal>

#include "container/base/fail.h"

namespace seqfs {
namespace {

std::atomic<int> caught_signal = 0;

}  // namespace

void UnwindOnSignals() {
  struct sigaction action {};
  action.sa_handler = [](int number) { caught_signal = number; };
  action.sa_flags = static_cast<int>(SA_RESETHAND);  // No SA_RESTART: a wait for input has to end.
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before {};
    sigaction(number, nullptr, &before);
    if (before.sa_handler != SIG_IGN) sigaction(number, &action, nullptr);  // As under nohup.
  }
}

void FailIfInterrupted() {
  if (caught_signal != 0) Fail(EINTR, "interrupted");
}

void DieIfInterrupted() {
  if (caught_signal != 0) std::raise(caught_signal);
}

}  // namespace seqfs
