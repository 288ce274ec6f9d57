#pragma once

#include "container/container.h"
#include "fusefs/mount/chore.h"

namespace seqfs {

// Syncs and folds a mount's journal between requests.
class Housekeeper {
 public:
  explicit Housekeeper(Container& container);

  void NoteChange();

 private:
  Container& container_;
  Chore fold_;
  Chore sync_;
};

}  // namespace seqfs
