#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace seqfs {

// Puts the printed entries of a map into the order in which java.util.HashMap gives them.
class HashMapOrder {
 public:
  static constexpr uint32_t kFirstTableSize = 16;

  // A HashMap that is cleared and used again keeps the size of its table.
  explicit HashMapOrder(uint32_t table_size) : table_size_(table_size) {}

  // Takes the next entry, whose key has that hash code.
  void Add(uint32_t key_hash, std::string_view printed);
  // Appends the entries, with ", " between them.
  void AppendTo(std::string& out);
  [[nodiscard]] uint32_t table_size() const { return table_size_; }

 private:
  struct Entry {
    uint32_t spread_hash;
    size_t offset;
    size_t size;
  };

  [[nodiscard]] uint32_t BucketOf(const Entry& entry) const {
    return entry.spread_hash & (table_size_ - 1);
  }

  uint32_t table_size_;
  std::vector<Entry> entries_;
  std::string printed_;
};

}  // namespace seqfs
