#pragma once

#include <memory>

#include "container/commit/record_pump.h"
#include "container/tree/tree.h"

namespace seqfs {

struct Folded {
  std::shared_ptr<Snapshot> snapshot;
  Tree::Homes homes;
};

// Stages a snapshot that includes the tree's changes: new and changed files go into staged parts,
// and the records that they replace are counted as dead. Nothing that Hadoop sees changes, nor does
// the tree. With `more_to_come`, files that were changed last get a small part of their own, since
// they may well change again.
Folded Fold(Tree& tree, bool more_to_come);

// New staged parts of seqfs's own.
RecordPump::Target NewParts(Stage& stage);

}  // namespace seqfs
