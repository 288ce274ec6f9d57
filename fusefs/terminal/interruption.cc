#include "fusefs/terminal/interruption.h"

#include <atomic>
#include <csignal>

#include "fusefs/terminal/messages.h"

namespace seqfs {
namespace {

std::atomic<int> caught_signal = 0;

// It is never destroyed, since a signal can come until the very end.
Cancellation& SignalCancellation() {
  static auto* const cancellation = new Cancellation;
  return *cancellation;
}

void NoteSignal(int number) {
  int none = 0;
  caught_signal.compare_exchange_strong(none, number);
  SignalCancellation().Cancel();
}

}  // namespace

TaskOptions InterruptibleTask() { return {TerminalProgress(), &SignalCancellation()}; }

void CancelOnSignals() {
  SignalCancellation();  // The handler must not be the one to make it.
  struct sigaction action{};
  action.sa_handler = NoteSignal;
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    // There is no SA_RESTART, since a wait for input has to end. Only a second Ctrl-C means haste:
    // a closing terminal sends SIGHUP twice, and timeout(1) does the same with SIGTERM.
    action.sa_flags = number == SIGINT ? static_cast<int>(SA_RESETHAND) : 0;
    struct sigaction before{};
    sigaction(number, nullptr, &before);
    if (before.sa_handler != SIG_IGN) sigaction(number, &action, nullptr);  // As under nohup.
  }
}

void DieIfInterrupted() {
  if (caught_signal == 0) return;
  std::signal(caught_signal, SIG_DFL);
  std::raise(caught_signal);
}

}  // namespace seqfs
