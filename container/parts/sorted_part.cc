#include "container/parts/sorted_part.h"

#include <algorithm>

#include "container/base/fail.h"

namespace seqfs {

// The records from one index entry's offset to the next one's.
struct SortedPart::Interval {
  [[nodiscard]] uint64_t Cost() const {
    return sizeof(Interval) + scanned.keys.capacity() +
           scanned.records.capacity() * (sizeof(ScannedRecord) + sizeof(std::string_view));
  }

  ScannedRange scanned;
  std::vector<std::string_view> texts;
};

std::string_view SortedPart::Iterator::text() const { return interval_->texts[row_]; }

uint64_t SortedPart::Iterator::content_size() const {
  return interval_->scanned.records[row_].content_size;
}

Record SortedPart::Iterator::record() const {
  const ScannedRecord& scanned = interval_->scanned.records[row_];
  return {.part = part_->id_,
          .unit = scanned.unit,
          .index = scanned.index,
          .key = std::string(interval_->scanned.Key(scanned))};
}

void SortedPart::Iterator::Next() {
  ++row_;
  SkipEmptyIntervals();
}

void SortedPart::Iterator::SkipEmptyIntervals() {
  while (interval_ && row_ == interval_->texts.size()) {
    const auto previous = std::exchange(interval_, nullptr);
    if (++number_ == part_->index_.size()) return;
    interval_ = part_->Load(number_);
    row_ = 0;
    if (!previous->texts.empty() && interval_->texts.front() < previous->texts.back()) {
      part_->GiveUp("its keys are out of order");
    }
  }
}

SortedPart::SortedPart(const PartInfo& info, std::shared_ptr<const Part> part, const File& index,
                       std::shared_ptr<Cache> cache)
    : id_(info.id),
      length_(info.length),
      mtime_(info.mtime),
      part_(std::move(part)),
      cache_(std::move(cache)) {
  std::vector<IndexEntry> entries;
  try {
    entries = ReadMapIndex(index, info.header.key_class);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kServer) throw;
    GiveUp(fmt::format("its index is unusable ({})", error.what()));
  }
  if (entries.empty() && length_ > info.header.size) GiveUp("its index is empty");
  // The first record need not be indexed, so the first interval has no key.
  index_.push_back({{}, info.header.size});
  for (IndexEntry& entry : entries) {
    entry.key = std::string(part_->format().key.Payload(entry.key));
    if (entry.key < index_.back().key || entry.offset < index_.back().offset ||
        entry.offset >= length_) {
      GiveUp("its index is not in byte order");
    }
    if (entry.offset > index_.back().offset) index_.push_back(std::move(entry));
  }
  WillRead(0);                            // The root's names are probed for next.
  std::ignore = Load(index_.size() - 1);  // An unsorted or torn tail shows here.
}

void SortedPart::GiveUp(std::string_view reason) const {
  throw NeedsScanError(fmt::format("{}: {}", part_->path(), reason));
}

size_t SortedPart::IntervalOf(std::string_view text) const {
  // Equal keys, and in a block smaller ones, may come before the entry that has them.
  const auto after = std::partition_point(
      index_.begin() + 1, index_.end(), [&](const IndexEntry& entry) { return entry.key < text; });
  return after - index_.begin() - 1;
}

Span SortedPart::RangeOf(size_t number) const {
  const uint64_t start = index_[number].offset;
  return {start, (number + 1 == index_.size() ? length_ : index_[number + 1].offset) - start};
}

void SortedPart::WillRead(size_t number) const {
  // In a long interval the values are large, and it is quicker to skip them.
  if (RangeOf(number).size <= 16 * kMiB) part_->Open()->raw->WillRead(RangeOf(number));
}

void SortedPart::WillSeek(std::string_view text) const {
  const size_t number = IntervalOf(text);
  if (!cache_->Find<Interval>({cache_owner_, number, 0})) WillRead(number);
}

std::shared_ptr<SortedPart::Interval> SortedPart::Read(size_t number) const {
  const bool is_last = number + 1 == index_.size();
  const Span range = RangeOf(number);
  WillRead(number);
  auto interval = std::make_shared<Interval>();
  const ScannedRange& scanned = interval->scanned =
      ScanRange(part_->format(), *part_->Open()->raw, range);
  if (!scanned.gaps.empty()) GiveUp("it is damaged, or its index is stale");
  if (scanned.span != range) GiveUp("its index is too sparse");

  auto& texts = interval->texts;
  for (const auto& record : scanned.records) {
    texts.push_back(part_->format().key.Payload(scanned.Key(record)));
  }
  if (!std::is_sorted(texts.begin(), texts.end())) GiveUp("its keys are out of order");
  if (number > 0 && !std::binary_search(texts.begin(), texts.end(), index_[number].key)) {
    GiveUp("its index is stale");
  }
  if (!texts.empty() && ((number > 0 && texts.front() < index_[number - 1].key) ||
                         (!is_last && texts.back() > index_[number + 1].key))) {
    GiveUp("its keys are out of order");
  }
  return interval;
}

std::shared_ptr<const SortedPart::Interval> SortedPart::Load(size_t number) const {
  return cache_->Get<Interval>({cache_owner_, number, 0}, [&] { return Read(number); });
}

SortedPart::Iterator SortedPart::Seek(std::string_view text) const {
  Iterator at;
  at.part_ = this;
  at.number_ = IntervalOf(text);
  at.interval_ = Load(at.number_);
  const auto& texts = at.interval_->texts;
  at.row_ = std::lower_bound(texts.begin(), texts.end(), text) - texts.begin();
  at.SkipEmptyIntervals();
  while (!at.AtEnd() && at.text() < text) at.Next();
  return at;
}

}  // namespace seqfs
