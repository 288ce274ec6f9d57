#pragma once

// Hadoop's primitive encodings: big-endian integers, vlongs and length-prefixed strings.

#include <endian.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

namespace seqfs {

constexpr uint64_t kKiB = 1024;
constexpr uint64_t kMiB = 1024 * kKiB;
constexpr uint64_t kGiB = 1024 * kMiB;

inline std::string_view View(std::span<const char> bytes) { return {bytes.data(), bytes.size()}; }

inline uint32_t LoadU32(const char* bytes) {
  uint32_t value = 0;
  std::memcpy(&value, bytes, sizeof value);
  return be32toh(value);
}

inline uint64_t LoadU64(const char* bytes) {
  uint64_t value = 0;
  std::memcpy(&value, bytes, sizeof value);
  return be64toh(value);
}

inline void StoreU32(char* bytes, uint64_t value) {
  const uint32_t big = htobe32(static_cast<uint32_t>(value));
  std::memcpy(bytes, &big, sizeof big);
}

// Appends the low `width` bytes of `value`.
inline void AppendBigEndian(std::string& out, uint64_t value, size_t width) {
  const uint64_t big = htobe64(value);
  out.append(reinterpret_cast<const char*>(&big) + sizeof big - width, width);
}

inline void AppendU32(std::string& out, uint64_t value) { AppendBigEndian(out, value, 4); }
inline void AppendU64(std::string& out, uint64_t value) { AppendBigEndian(out, value, 8); }

// The bytes that follow a vlong's first byte.
inline size_t VLongTailSize(int64_t value) {
  if (value >= -112 && value <= 127) return 0;
  return (std::bit_width(static_cast<uint64_t>(value < 0 ? ~value : value)) + 7) / 8;
}

inline void AppendVLong(std::string& out, int64_t value) {
  const size_t tail = VLongTailSize(value);
  if (tail == 0) {
    out.push_back(static_cast<char>(value));
    return;
  }
  out.push_back(static_cast<char>((value < 0 ? 0x88 : 0x90) - tail));
  AppendBigEndian(out, static_cast<uint64_t>(value < 0 ? ~value : value), tail);
}

inline void AppendSize(std::string& out, uint64_t size) {
  AppendVLong(out, static_cast<int64_t>(size));
}

inline void AppendString(std::string& out, std::string_view text) {
  AppendSize(out, text.size());
  out.append(text);
}

}  // namespace seqfs
