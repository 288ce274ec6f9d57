#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

namespace seqfs {

// Holds millions of names of up to 255 bytes, with four bytes to refer to each and no allocation of
// its own. One thread at a time.
class NameArena {
 public:
  using Handle = uint32_t;  // 0 is the empty name.

  Handle Add(std::string_view name) {
    if (name.empty()) return 0;
    const size_t units = UnitsFor(name.size());
    if (free_.at(units).empty()) {
      if (end_ + units > chunks_.size() * kChunkUnits) {
        end_ = std::max<size_t>(1, chunks_.size() * kChunkUnits);
        chunks_.push_back(std::make_unique<Chunk>());
      }
      free_[units].push_back(static_cast<Handle>(end_));
      end_ += units;
    }
    const Handle handle = free_[units].back();
    free_[units].pop_back();
    *At(handle) = static_cast<char>(name.size());
    name.copy(At(handle) + 1, name.size());
    return handle;
  }

  void Remove(Handle handle) {
    if (handle != 0) free_[UnitsFor(Get(handle).size())].push_back(handle);
  }

  [[nodiscard]] std::string_view Get(Handle handle) const {
    if (handle == 0) return {};
    return {At(handle) + 1, static_cast<uint8_t>(*At(handle))};
  }

 private:
  static constexpr size_t kUnitSize = 8;
  static constexpr size_t kChunkUnits = 8192;
  using Chunk = std::array<char, kChunkUnits * kUnitSize>;

  // A name follows one byte for its size.
  static size_t UnitsFor(size_t size) { return size / kUnitSize + 1; }
  [[nodiscard]] char* At(Handle handle) const {
    return chunks_[handle / kChunkUnits]->data() + handle % kChunkUnits * kUnitSize;
  }

  std::vector<std::unique_ptr<Chunk>> chunks_;
  size_t end_ = 0;
  std::array<std::vector<Handle>, 256 / kUnitSize + 1> free_;  // By units.
};

}  // namespace seqfs
