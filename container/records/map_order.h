#pragma once

// The order in which Java's maps give their entries.

#include <cstdint>
#include <string>
#include <vector>

namespace seqfs {

struct MapEntry {
  uint32_t key_hash = 0;  // The key's hashCode.
  std::string sort_key{};
  std::string printed{};
};

constexpr uint32_t kFirstTableSize = 16;

// `entries` are in the order of their insertion. A HashMap that is cleared and used again keeps the
// size of its table, so that comes in and goes out.
void SortAsHashMap(std::vector<MapEntry>& entries, uint32_t& table_size);

}  // namespace seqfs
