#include "fusefs/terminal/interruption.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

#include "container/base/fail.h"

namespace seqfs {
namespace {

std::atomic<int> caught_signal = 0;
std::atomic<int> caught_event = -1;  // Readable once a signal has come. It stays open to the end.

void NoteSignal(int number) {
  caught_signal = number;
  eventfd_write(caught_event, 1);
}

}  // namespace

void UnwindOnSignals() {
  if (caught_event < 0) caught_event = eventfd(0, EFD_CLOEXEC);
  if (caught_event < 0) FailSystem("signals", "watch");
  struct sigaction action {};
  action.sa_handler = NoteSignal;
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

bool AwaitInput(int file) {
  std::array<pollfd, 2> events{{{file, POLLIN, 0}, {caught_event, POLLIN, 0}}};
  TEMP_FAILURE_RETRY(poll(events.data(), events.size(), -1));
  errno = EINTR;
  return caught_signal == 0;
}

void DieIfInterrupted() {
  if (caught_signal != 0) std::raise(caught_signal);
}

}  // namespace seqfs
