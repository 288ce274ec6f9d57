#pragma once

// What the commands that commit have in common.

#include <string>

namespace seqfs {

// Commits, or with `compacts` compacts, a container that no daemon is writing to. Its errors say
// that the changes are safe.
void CommitWithoutDaemon(const std::string& container, bool compacts = false);

// Logs a hint if small parts have piled up.
void SuggestCompaction(const std::string& container);

}  // namespace seqfs
