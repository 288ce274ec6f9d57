#pragma once

#include <memory>

#include "container/tree/frozen_tree.h"

namespace seqfs {

enum class FoldOccasion {
  kCommit,
  // The files that were changed last get a small part of their own, since they may change again.
  kMoreToCome,
};

// Stages a snapshot that has the files of `changes` over `base`. New and changed files go into
// staged parts, and the records that they replace are counted as dead. Nothing that Hadoop sees
// changes.
std::shared_ptr<Snapshot> Fold(const std::shared_ptr<const Snapshot>& base,
                               const FrozenChanges& changes, FoldOccasion occasion);

}  // namespace seqfs
