#pragma once

// A unit is what a SequenceFile stores as one piece: a record, or in BLOCK mode a block.

#include <string>
#include <vector>

#include "container/format/header.h"

namespace seqfs {

// Larger ones are refused, so that no small file can ask for much memory.
constexpr uint64_t kMaxKeyBytesPerUnit = 64 * kMiB;
constexpr uint32_t kMaxRecordsPerBlock = 4 * kMiB;

// A unit's framing and keys. Its values stay where they are.
struct Unit {
  Span span;           // A block's includes its sync entry.
  Span stored_values;  // One compressed stream, or the plain value.
  std::string keys;
  std::vector<uint32_t> key_ends;
  std::vector<uint32_t> value_ends;  // Among the decoded values; blocks only.

  [[nodiscard]] size_t count() const { return key_ends.size(); }
  [[nodiscard]] std::string_view Key(size_t index) const {
    const Span key = Between(key_ends, index);
    return std::string_view(keys).substr(key.offset, key.size);
  }
  // Where a value lies in `plain_size` bytes of decoded values.
  [[nodiscard]] Span Value(size_t index, uint64_t plain_size) const {
    return value_ends.empty() ? Span{0, plain_size} : Between(value_ends, index);
  }

 private:
  static Span Between(const std::vector<uint32_t>& ends, size_t index) {
    const uint32_t start = index == 0 ? 0 : ends[index - 1];
    return {start, ends[index] - start};
  }
};

// Reads the record, or the block with its sync entry, at which `in` stands, and moves past it.
// Throws DamageError, or Error(EFBIG) for a unit that is sound but past the limits.
void ReadUnit(const Format& format, Input& in, Unit& unit);

// Replaces `out` with the unit's values, decoded. `expected` is a guess at a record's size.
void DecodeValues(const Format& format, const Unit& unit, std::string_view stored, size_t expected,
                  std::string& out);

// Turns records into units, without sync entries.
class UnitEncoder {
 public:
  struct Encoded {
    size_t size;
    size_t count;
  };

  explicit UnitEncoder(const Format& format) : format_(format) {}

  void Add(std::string_view key, std::string_view value);
  // Ends the open block, if there is one.
  void EndBlock();
  // Takes a unit as another file of the same format stores it.
  void AddStored(std::string_view unit, size_t count);

  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  [[nodiscard]] const std::vector<Encoded>& units() const { return units_; }

  // The plain bytes at which a block ends.
  static size_t BlockSize(const Format& format);
  // All of a one-record unit up to its stored value, whose size is yet to be filled in: the unit's
  // first four bytes for a record, the last four of these for a block.
  static std::string LargeUnitStart(const Format& format, std::string_view key,
                                    uint64_t value_size);

 private:
  void AppendBuffer(std::string& plain);

  const Format& format_;
  const size_t block_size_ = BlockSize(format_);
  std::string bytes_;
  std::vector<Encoded> units_;
  size_t block_count_ = 0;
  std::string key_lengths_, keys_, value_lengths_, values_, scratch_;
};

}  // namespace seqfs
