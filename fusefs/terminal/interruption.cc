#include "fusefs/terminal/interruption.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

#include "fusefs/support/fail.h"

namespace seqfs {
namespace {

std::atomic<int> caught_signal = 0;
std::atomic<int> caught_event = -1;  // Readable once a signal has come. It stays open to the end.

void NoteSignal(int number) {
  const int interrupted_errno = errno;
  int none = 0;
  caught_signal.compare_exchange_strong(none, number);
  eventfd_write(caught_event, 1);
  errno = interrupted_errno;
}

}  // namespace

void UnwindOnSignals() {
  if (caught_event < 0) caught_event = eventfd(0, EFD_CLOEXEC);
  if (caught_event < 0) FailSystem("signals", "watch");
  struct sigaction action {};
  action.sa_handler = NoteSignal;
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    // There is no SA_RESTART, since a wait for input has to end. Only a second Ctrl-C means haste:
    // a closing terminal sends SIGHUP twice, and timeout(1) does the same with SIGTERM.
    action.sa_flags = number == SIGINT ? static_cast<int>(SA_RESETHAND) : 0;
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
  if (caught_signal == 0) return;
  std::signal(caught_signal, SIG_DFL);
  std::raise(caught_signal);
}

}  // namespace seqfs
