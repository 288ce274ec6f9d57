#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "container/catalog/cursor.h"

namespace seqfs {

// Sorts any number of rows in bounded memory, spilling to temporary files. Stable.
class Sorter {
 public:
  Sorter();
  Sorter(const Sorter&) = delete;
  Sorter& operator=(const Sorter&) = delete;
  ~Sorter();

  void Add(std::string_view key, std::string_view value);
  [[nodiscard]] uint64_t count() const { return count_; }
  // Leaves the sorter empty.
  std::unique_ptr<Cursor> Finish();

 private:
  class Batch;

  void Spill();

  std::unique_ptr<Batch> batch_;
  std::vector<Cursors> spills_;  // By the number of times that they were merged.
  uint64_t count_ = 0;
};

}  // namespace seqfs
