#pragma once

#include <string>
#include <vector>

#include "container/journal/journal_chain.h"
#include "container/tree/tree.h"

namespace seqfs {

struct Replayed {
  Serial last_serial = kRootSerial;  // The highest that the last file has given.
  std::vector<std::string> faults;   // One for each place where changes are lost.
};

// Applies a journal's changes to a tree that stands on the journal's manifest. After damage, the
// files that the lost records may have changed are marked as suspect, and those whose creation was
// lost appear in the root as "lost-N".
Replayed Replay(JournalChain& journal, Tree& tree);
// The same for one file of a journal, after those before it.
Replayed Replay(JournalReader& file, Tree& tree);

}  // namespace seqfs
