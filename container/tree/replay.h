#pragma once

#include "container/journal/journal_reader.h"
#include "container/tree/tree.h"

namespace seqfs {

struct Replayed {
  Serial last_serial = kRootSerial;
  std::vector<uint64_t> damage_ends;  // The offset at which reading resumed after each gap.
};

// Applies a journal's changes to a tree that stands on the journal's manifest. After damage, the
// files that the lost records may have changed are marked as suspect, and those whose creation was
// lost appear in the root as "lost-N".
Replayed Replay(JournalReader& journal, Tree& tree);

}  // namespace seqfs
