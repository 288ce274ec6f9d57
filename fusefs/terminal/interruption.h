#pragma once

#include "container/base/task.h"

namespace seqfs {

// Returns options for a call that shows its progress on the terminal, if there is one, and that a
// signal stops once CancelOnSignals has been called.
TaskOptions InterruptibleTask();

// From now on SIGINT, SIGTERM, SIGHUP and SIGPIPE cancel those calls instead of ending the program,
// so that unfinished work is cleaned up. A second SIGINT ends the program at once.
void CancelOnSignals();

// Ends the program by the signal that has come, if any, so that a calling script stops too.
void DieIfInterrupted();

}  // namespace seqfs
