#include "container/catalog/sorter.h"

#include <algorithm>

#include "container/catalog/table.h"

namespace seqfs {
namespace {

constexpr size_t kBatchMemory = 24 * kMiB;
constexpr size_t kMaxSpillsPerMerge = 64;  // Each holds a file open.

std::unique_ptr<Cursor> WriteOut(Cursor& rows) {
  TableWriter writer(TemporaryFile(), false);
  while (rows.Next()) writer.Add(rows.key(), rows.value());
  return writer.Finish("a temporary file", nullptr)->All();
}

}  // namespace

class Sorter::Batch final : public Cursor {
 public:
  void Add(std::string_view key, std::string_view value) {
    if (bytes_.size() > kMiB) bytes_.reserve(kBatchMemory + kMiB);
    rows_.push_back({static_cast<uint32_t>(bytes_.size()), static_cast<uint32_t>(key.size()),
                     static_cast<uint32_t>(value.size())});
    bytes_.append(key).append(value);
  }

  [[nodiscard]] bool IsFull() const {
    return bytes_.size() + rows_.size() * sizeof(Row) >= kBatchMemory;
  }

  bool Next() override {
    const auto less = [this](const Row& a, const Row& b) { return KeyOf(a) < KeyOf(b); };
    if (next_ == 0 && !std::is_sorted(rows_.begin(), rows_.end(), less)) {
      std::stable_sort(rows_.begin(), rows_.end(), less);
    }
    if (next_ == rows_.size()) return false;
    const Row& row = rows_[next_++];
    SetRow(KeyOf(row), {bytes_.data() + row.offset + row.key_size, row.value_size});
    return true;
  }

 private:
  struct Row {
    uint32_t offset;
    uint32_t key_size;
    uint32_t value_size;
  };

  [[nodiscard]] std::string_view KeyOf(const Row& row) const {
    return {bytes_.data() + row.offset, row.key_size};
  }

  std::string bytes_;
  std::vector<Row> rows_;
  size_t next_ = 0;
};

Sorter::Sorter() : batch_(std::make_unique<Batch>()) {}
Sorter::~Sorter() = default;

void Sorter::Add(std::string_view key, std::string_view value) {
  batch_->Add(key, value);
  ++count_;
  if (batch_->IsFull()) Spill();
}

void Sorter::Spill() {
  std::unique_ptr<Cursor> rows = std::exchange(batch_, std::make_unique<Batch>());
  for (size_t level = 0;; ++level) {
    if (level == spills_.size()) spills_.emplace_back();
    spills_[level].push_back(WriteOut(*rows));
    if (spills_[level].size() < kMaxSpillsPerMerge) return;
    rows = Merge(std::exchange(spills_[level], {}));
  }
}

std::unique_ptr<Cursor> Sorter::Finish() {
  Cursors oldest_first;
  for (; !spills_.empty(); spills_.pop_back()) {
    for (auto& spill : spills_.back()) oldest_first.push_back(std::move(spill));
  }
  oldest_first.push_back(std::exchange(batch_, std::make_unique<Batch>()));
  count_ = 0;
  return Merge(std::move(oldest_first));
}

}  // namespace seqfs
