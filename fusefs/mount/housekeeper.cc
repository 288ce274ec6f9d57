#include "fusefs/mount/housekeeper.h"

#include "fusefs/support/memory.h"

namespace seqfs {
namespace {

using namespace std::chrono_literals;

// sync(2) never reaches a FUSE daemon.
constexpr auto kSyncDelay = 5s;

}  // namespace

Housekeeper::Housekeeper(Container& container)
    : container_(container),
      fold_(0ms,
            [this] {
              if (container_.WantsFold()) container_.Fold();
            }),
      sync_(kSyncDelay, [this] {
        // A fold that has failed may be due again by now, with no change to ask for it.
        if (container_.WantsFold()) fold_.Request();
        ReturnFreeMemory();
        container_.Sync();
      }) {}

void Housekeeper::NoteChange() {
  sync_.Request();
  if (container_.WantsFold()) fold_.Request();
}

}  // namespace seqfs
