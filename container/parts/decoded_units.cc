#include "container/parts/decoded_units.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <csignal>

#include "container/base/error.h"

namespace seqfs {
namespace {

// Whether `kept` bytes and `more` take at most half of the room that they could have.
bool FitInHalf(uint64_t kept, uint64_t more, uint64_t room) { return kept + more <= room / 2; }

}  // namespace

DecodedUnits::~DecodedUnits() {
  DropAll();
  if (janitor_.joinable()) janitor_.join();
}

std::shared_ptr<const File> DecodedUnits::Find(const Key& key) {
  const std::lock_guard lock(mutex_);
  const auto found = units_.find(key);
  if (found == units_.end()) return nullptr;
  MoveToEndOf(*found->second->shelf, found->second);
  return found->second->bytes;
}

std::shared_ptr<const File> DecodedUnits::AddLarge(const Key& key, uint64_t content_size,
                                                   Decoder decode) {
  MakeRoomForLarge(content_size);
  std::shared_ptr<const File> bytes;
  try {
    bytes = Write(decode);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNoSpace || size() == 0) throw;
    DropAll();
    bytes = Write(decode);
  }
  Add(key, bytes, content_size, large_);
  return bytes;
}

bool DecodedUnits::TrySpill(const Key& key, uint64_t content_size, std::string_view plain) {
  const uint64_t available = AvailableTemporarySpace();
  {
    const std::lock_guard lock(mutex_);
    // Nothing is dropped for it: a reader that goes round and round would then never find a unit.
    if (spilled_.bytes + plain.size() > limits_.spilled_bytes ||
        !FitInHalf(KeptBytes(), plain.size(), KeptBytes() + available)) {
      return false;
    }
  }
  try {
    Add(key, Write([&](SlottedBytes& out) { out.Append(plain); }), content_size, spilled_);
    return true;
  } catch (const Error&) {
    return false;
  }
}

void DecodedUnits::NoteDelivered(const Key& key, uint64_t size) {
  List dropped;
  const std::lock_guard lock(mutex_);
  const auto found = units_.find(key);
  if (found == units_.end()) return;
  const auto unit = found->second;
  unit->undelivered -= std::min(size, unit->undelivered);
  if (unit->undelivered > 0) return;
  MoveToEndOf(finished_, unit);
  while (finished_.bytes > limits_.finished_bytes && finished_.oldest_first.size() > 1) {
    Drop(finished_.oldest_first.begin(), dropped);
  }
}

void DecodedUnits::DropPart(uint64_t owner) {
  List dropped;
  const std::lock_guard lock(mutex_);
  while (true) {
    const auto first = units_.lower_bound({owner, 0});
    if (first == units_.end() || first->first.first != owner) return;
    Drop(first->second, dropped);
  }
}

uint64_t DecodedUnits::size() const {
  const std::lock_guard lock(mutex_);
  return KeptBytes();
}

std::shared_ptr<const File> DecodedUnits::Write(Decoder decode) {
  std::shared_ptr<SlotFile> file;
  {
    const std::lock_guard lock(mutex_);
    file = file_.lock();
    if (!file) file_ = file = std::make_shared<SlotFile>();
  }
  auto bytes = std::make_shared<SlottedBytes>(std::move(file));
  decode(*bytes);
  bytes->Finish();
  return bytes;
}

void DecodedUnits::Add(const Key& key, std::shared_ptr<const File> bytes, uint64_t content_size,
                       Shelf& shelf) {
  const std::lock_guard lock(mutex_);
  if (units_.contains(key)) return;
  StartJanitor();
  shelf.bytes += bytes->Size();
  units_[key] = shelf.oldest_first.insert(
      shelf.oldest_first.end(), {key, std::move(bytes), content_size, Clock::now(), &shelf});
}

void DecodedUnits::MakeRoomForLarge(uint64_t size) {
  const uint64_t available = AvailableTemporarySpace();
  List dropped;
  const std::lock_guard lock(mutex_);
  const uint64_t room = KeptBytes() + available;
  const auto lacks_room = [&] { return !FitInHalf(KeptBytes(), size, room); };
  // These are cheaper to lose than a large value that is still being read.
  for (Shelf* shelf : {&finished_, &spilled_}) {
    while (!shelf->oldest_first.empty() && lacks_room()) Drop(shelf->oldest_first.begin(), dropped);
  }
  List& large = large_.oldest_first;
  while (large.size() >= limits_.most_large ||
         (large.size() >= limits_.always_large && lacks_room())) {
    Drop(large.begin(), dropped);
  }
}

void DecodedUnits::DropAll() {
  List dropped;
  const std::lock_guard lock(mutex_);
  while (!units_.empty()) Drop(units_.begin()->second, dropped);
}

void DecodedUnits::DropIdleUnitsUntilEmpty() {
  std::unique_lock lock(mutex_);
  while (!units_.empty()) {
    List dropped;
    const auto now = Clock::now();
    auto next_visit = now + limits_.idle_time;
    for (Shelf* shelf : {&large_, &spilled_, &finished_}) {
      List& units = shelf->oldest_first;
      while (!units.empty() && units.front().last_use + limits_.idle_time <= now) {
        Drop(units.begin(), dropped);
      }
      if (units.empty()) continue;
      next_visit = std::min(next_visit, units.front().last_use + limits_.idle_time);
    }
    lock.unlock();
    dropped.clear();
    lock.lock();
    emptied_.wait_until(lock, next_visit, [&] { return units_.empty(); });
  }
  janitor_runs_ = false;
}

uint64_t DecodedUnits::KeptBytes() const { return large_.bytes + spilled_.bytes + finished_.bytes; }

void DecodedUnits::MoveToEndOf(Shelf& shelf, List::iterator unit) {
  Shelf& old_shelf = *std::exchange(unit->shelf, &shelf);
  old_shelf.bytes -= unit->bytes->Size();
  shelf.bytes += unit->bytes->Size();
  shelf.oldest_first.splice(shelf.oldest_first.end(), old_shelf.oldest_first, unit);
  unit->last_use = Clock::now();
}

void DecodedUnits::Drop(List::iterator unit, List& dropped) {
  unit->shelf->bytes -= unit->bytes->Size();
  units_.erase(unit->key);
  dropped.splice(dropped.end(), unit->shelf->oldest_first, unit);
  if (units_.empty()) emptied_.notify_all();
}

void DecodedUnits::StartJanitor() {
  if (janitor_runs_) return;
  // The last one has released the lock for good, so this does not wait for long.
  if (janitor_.joinable()) janitor_.join();
  // A thread inherits the signal mask, and this one must not take signals meant for the program.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const absl::Cleanup restore = [&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); };
  janitor_ = std::thread([this] { DropIdleUnitsUntilEmpty(); });
  janitor_runs_ = true;
}

}  // namespace seqfs
