#pragma once

#include <absl/container/flat_hash_map.h>

#include <atomic>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <tuple>

namespace seqfs {

// A least-recently-used cache of objects of any type under one budget. Thread-safe. An evicted
// object lives on for those who hold it, and the newest object stays whatever it costs.
class Cache {
 public:
  // An owner from NewOwner(), and two numbers of that owner's choosing. A key has one type.
  using Key = std::tuple<uint64_t, uint64_t, uint64_t>;

  explicit Cache(uint64_t budget) : budget_(budget) {}

  static uint64_t NewOwner() {
    static std::atomic<uint64_t> last{0};
    return ++last;
  }

  [[nodiscard]] uint64_t budget() const { return budget_; }

  template <class T>
  std::shared_ptr<T> Find(const Key& key) {
    return std::static_pointer_cast<T>(FindAny(key));
  }

  // Makes a missing object with no lock held. `T::Cost()` gives its size.
  template <class T>
  std::shared_ptr<T> Get(const Key& key, auto&& make) {
    if (auto found = Find<T>(key)) return found;
    std::shared_ptr<T> made = make();
    Insert(key, made, made->Cost());
    return made;
  }

  void Insert(const Key& key, std::shared_ptr<void> object, uint64_t cost);
  void Erase(const Key& key);

 private:
  struct Slot {
    Key key;
    std::shared_ptr<void> object;
    uint64_t cost;
  };

  std::shared_ptr<void> FindAny(const Key& key);

  const uint64_t budget_;
  std::mutex mutex_;  // Guards all below.
  uint64_t used_ = 0;
  std::list<Slot> newest_first_;
  absl::flat_hash_map<Key, std::list<Slot>::iterator> slots_;
};

}  // namespace seqfs
