#include "container/base/cache.h"

#include <utility>

namespace seqfs {

std::shared_ptr<void> Cache::FindAny(const Key& key) {
  const std::lock_guard lock(mutex_);
  const auto found = slots_.find(key);
  if (found == slots_.end()) return nullptr;
  newest_first_.splice(newest_first_.begin(), newest_first_, found->second);
  return found->second->object;
}

void Cache::Insert(const Key& key, std::shared_ptr<void> object, uint64_t cost) {
  std::list<Slot> evicted;  // Destroyed after the lock is released.
  const std::lock_guard lock(mutex_);
  const auto [slot, is_new] = slots_.try_emplace(key);
  if (!is_new) return;
  newest_first_.push_front({key, std::move(object), cost});
  slot->second = newest_first_.begin();
  used_ += cost;
  while (used_ > budget_ && newest_first_.size() > 1) {
    const auto oldest = std::prev(newest_first_.end());
    used_ -= oldest->cost;
    slots_.erase(oldest->key);
    evicted.splice(evicted.end(), newest_first_, oldest);
  }
}

void Cache::Erase(const Key& key) {
  std::list<Slot> erased;  // Destroyed after the lock is released.
  const std::lock_guard lock(mutex_);
  const auto found = slots_.find(key);
  if (found == slots_.end()) return;
  used_ -= found->second->cost;
  erased.splice(erased.end(), newest_first_, found->second);
  slots_.erase(found);
}

}  // namespace seqfs
