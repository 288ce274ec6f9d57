#pragma once

#include <memory>
#include <string>
#include <vector>

#include "container/catalog/name_source.h"
#include "container/format/map_index.h"
#include "container/parts/part.h"

namespace seqfs {

// Finds the keys of a MapFile with Text keys through its index. Every interval that is read is
// checked; disorder or damage throws NeedsScanError. Thread-safe.
class SortedPart {
 public:
  struct Interval;

  // A position among the records, in key order.
  class Iterator {
   public:
    [[nodiscard]] bool AtEnd() const { return interval_ == nullptr; }
    // Without the length prefix. It lasts until the iterator moves.
    [[nodiscard]] std::string_view text() const;
    [[nodiscard]] uint64_t content_size() const;
    [[nodiscard]] Record record() const;
    void Next();

   private:
    friend class SortedPart;
    void SkipEmptyIntervals();

    const SortedPart* part_ = nullptr;
    std::shared_ptr<const Interval> interval_;
    size_t number_ = 0;  // Of the interval.
    size_t row_ = 0;
  };

  // Reads the index and the last interval.
  SortedPart(const PartInfo& info, std::shared_ptr<const Part> part, const File& index,
             std::shared_ptr<Cache> cache);

  [[nodiscard]] Time mtime() const { return mtime_; }
  // At the first key from `text` on.
  [[nodiscard]] Iterator Seek(std::string_view text) const;
  // Lets remote parts fetch side by side what they are then asked for one by one.
  void WillSeek(std::string_view text) const;

 private:
  [[nodiscard]] size_t IntervalOf(std::string_view text) const;
  [[nodiscard]] Span RangeOf(size_t number) const;
  void WillRead(size_t number) const;
  [[nodiscard]] std::shared_ptr<const Interval> Load(size_t number) const;
  [[nodiscard]] std::shared_ptr<Interval> Read(size_t number) const;
  [[noreturn]] void GiveUp(std::string_view reason) const;

  uint64_t id_;
  uint64_t length_;
  Time mtime_;
  std::shared_ptr<const Part> part_;
  std::shared_ptr<Cache> cache_;
  uint64_t cache_owner_ = Cache::NewOwner();
  std::vector<IndexEntry> index_;  // Keys without their prefix; offsets increase.
};

}  // namespace seqfs
