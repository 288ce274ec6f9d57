#pragma once

#include <absl/container/btree_map.h>
#include <absl/functional/function_ref.h>

#include <chrono>
#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "container/parts/slot_file.h"

namespace seqfs {

struct DecodedUnitLimits {
  // How many large values can be read in turns. Beyond `always_large`, they are also limited to
  // half of the room in the temporary folder.
  size_t most_large = 256;
  size_t always_large = 16;
  // The same half of the room limits this too.
  uint64_t spilled_bytes = 2 * kGiB;
  // For values that have been read to their end, and so may not be wanted again.
  uint64_t finished_bytes = 64 * kMiB;
  // Whatever has not been read for this long is dropped.
  std::chrono::milliseconds idle_time = std::chrono::minutes(2);
};

// Keeps the decoded values of records and blocks on disk, where decoding them again for every read
// would cost too much. It takes one descriptor, and none while it is empty. Thread-safe.
//
// The bytes that it returns stay readable while they are held, even after it has dropped them.
class DecodedUnits {
 public:
  // A number from Cache::NewOwner that stands for a part, and the offset of a unit in that part.
  using Key = std::pair<uint64_t, uint64_t>;
  using Decoder = absl::FunctionRef<void(SlottedBytes& out)>;

  explicit DecodedUnits(DecodedUnitLimits limits = {}) : limits_(limits) {}
  DecodedUnits(const DecodedUnits&) = delete;
  DecodedUnits& operator=(const DecodedUnits&) = delete;
  ~DecodedUnits();

  // Null if the unit is not here.
  std::shared_ptr<const File> Find(const Key& key);
  // Decodes a unit that is too large for memory, and drops others to make room. `content_size` is
  // what its readers can ask for in all. If the disk is full, `decode` is called a second time.
  std::shared_ptr<const File> AddLarge(const Key& key, uint64_t content_size, Decoder decode);
  // Keeps a unit that is in memory if there is room, and says whether there was. It never fails.
  bool TrySpill(const Key& key, uint64_t content_size, std::string_view plain);
  // Counts bytes that a reader has received. Once they add up to the unit's content, its decoding
  // has paid off, and it is among the first to go.
  void NoteDelivered(const Key& key, uint64_t size);
  // Drops all units of a part that will not be read again.
  void DropPart(uint64_t owner);

  // The size of all units that are kept.
  [[nodiscard]] uint64_t size() const;

 private:
  using Clock = std::chrono::steady_clock;
  struct Shelf;
  struct Kept {
    Key key;
    std::shared_ptr<const File> bytes;
    uint64_t undelivered;
    Clock::time_point last_use;
    Shelf* shelf;
  };
  using List = std::list<Kept>;
  // The units that one of the limits applies to.
  struct Shelf {
    List oldest_first;
    uint64_t bytes = 0;
  };

  std::shared_ptr<const File> Write(Decoder decode);
  void Add(const Key& key, std::shared_ptr<const File> bytes, uint64_t content_size, Shelf& shelf);
  void MakeRoomForLarge(uint64_t size);
  void DropAll();
  void DropIdleUnitsUntilEmpty();

  // These need the lock. Freeing disk space is slow, so the caller destroys `dropped` without it.
  [[nodiscard]] uint64_t KeptBytes() const;
  void MoveToEndOf(Shelf& shelf, List::iterator unit);
  void Drop(List::iterator unit, List& dropped);
  void StartJanitor();

  const DecodedUnitLimits limits_;
  mutable std::mutex mutex_;  // Guards all below.
  std::weak_ptr<SlotFile> file_;
  Shelf large_;
  Shelf spilled_;
  Shelf finished_;
  absl::btree_map<Key, List::iterator> units_;
  // A thread drops idle units. It runs only while there are units, so an idle mount never wakes.
  std::thread janitor_;
  bool janitor_runs_ = false;
  std::condition_variable emptied_;
};

}  // namespace seqfs
