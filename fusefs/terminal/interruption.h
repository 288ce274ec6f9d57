#pragma once

namespace seqfs {

// From now on SIGINT, SIGTERM, SIGHUP and SIGPIPE make the next step of progress throw, so that
// unfinished work is cleaned up. A second SIGINT ends the program at once.
void UnwindOnSignals();

// Throws Error(EINTR) if one of them has come.
void FailIfInterrupted();

// Waits until `file` can be read. Returns false, with errno EINTR, if one of them has come. A plain
// read would miss a signal that comes just before it, or to another thread.
bool AwaitInput(int file);

// Ends the program by the signal that has come, if any, so that a calling script stops too.
void DieIfInterrupted();

}  // namespace seqfs
