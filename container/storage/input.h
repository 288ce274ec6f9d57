#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "container/base/bytes.h"
#include "container/storage/storage.h"

namespace seqfs {

// Reads Hadoop's primitives from memory or, through a window, from a range of a file. Nothing is
// allocated for a length that the input cannot fill: reading past the end throws DamageError.
// A view from a file lasts until the next call. The source outlives the Input.
class Input {
 public:
  // `position` is the offset at which `bytes` stand in their file.
  explicit Input(std::string_view bytes, uint64_t position = 0)
      : ahead_(bytes), position_(position), end_(position + bytes.size()), window_(bytes) {}
  Input(const File& file, Span range, size_t window_size = 64 * kKiB)
      : position_(range.offset), end_(range.end()), file_(&file), window_size_(window_size) {}
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;

  [[nodiscard]] uint64_t position() const { return position_; }
  [[nodiscard]] uint64_t remaining() const { return end_ - position_; }
  [[nodiscard]] bool AtEnd() const { return position_ == end_; }

  // The bytes ahead: at least `size` of them, unless the input ends first.
  std::string_view Peek(size_t size) {
    if (ahead_.size() < size && ahead_.size() < remaining()) Fill(size);
    return ahead_;
  }

  std::string_view Take(size_t size) {
    if (size > ahead_.size()) {
      Require(size);
      Fill(size);
    }
    const std::string_view taken(ahead_.data(), size);
    ahead_.remove_prefix(size);
    position_ += size;
    return taken;
  }

  void Skip(uint64_t size) {
    Require(size);
    Seek(position_ + size);
  }

  void Seek(uint64_t position);

  // Moves to the next occurrence of `pattern` that starts before `limit`, if there is one.
  bool Find(std::string_view pattern, uint64_t limit = UINT64_MAX);

  uint8_t Byte() { return static_cast<uint8_t>(Take(1)[0]); }
  uint32_t U32() { return LoadU32(Take(4).data()); }
  uint64_t U64() { return LoadU64(Take(8).data()); }

  uint64_t BigEndian(size_t width) {
    uint64_t value = 0;
    for (const char byte : Take(width)) value = value << 8 | static_cast<uint8_t>(byte);
    return value;
  }

  int64_t VLong() {
    const uint8_t first = Byte();
    if (first < 0x80 || first >= 0x90) return static_cast<int8_t>(first);
    return static_cast<int64_t>(first < 0x88 ? ~BigEndian(0x88 - first) : BigEndian(0x90 - first));
  }

  // A vint that counts something, and so is not negative.
  uint32_t Size() {
    const int64_t size = VLong();
    if (size < 0 || size > INT32_MAX) FailBadSize(size);
    return static_cast<uint32_t>(size);
  }

  std::string_view String() { return Take(Size()); }

  void Require(uint64_t size) const {
    if (size > remaining()) FailShort(size);
  }

 private:
  void Fill(size_t size);
  [[noreturn]] void FailShort(uint64_t size) const;
  [[noreturn]] static void FailBadSize(int64_t size);

  std::string_view ahead_;  // The end of `window_`, from `position_` on.
  uint64_t position_;
  uint64_t end_;
  std::string_view window_;
  const File* file_ = nullptr;
  size_t window_size_ = 0;
  std::string buffer_;
};

}  // namespace seqfs
