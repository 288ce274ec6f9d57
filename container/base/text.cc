#include "container/base/text.h"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <cstdint>

namespace seqfs {
namespace {

// The length of the printable UTF-8 character that starts `bytes`, or 0. The C library's decoder
// follows the locale, and names must not.
size_t PrintableLength(std::string_view bytes) {
  const auto first = static_cast<uint8_t>(bytes[0]);
  if (first < 0x80) return first >= 0x20 && first != 0x7f ? 1 : 0;
  const auto length = static_cast<size_t>(std::countl_one(first));
  if (length < 2 || length > 4 || length > bytes.size()) return 0;
  uint32_t point = first & (0x7fU >> length);
  for (const char byte : bytes.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return 0;
    point = point << 6 | (byte & 0x3f);
  }
  constexpr std::array<uint32_t, 3> kSmallest{0xa0, 0x800, 0x10000};
  const bool is_surrogate = point >= 0xd800 && point < 0xe000;
  return point >= kSmallest.at(length - 2) && point <= 0x10ffff && !is_surrogate ? length : 0;
}

}  // namespace

bool IsPrintable(std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t length = PrintableLength(bytes);
    if (length == 0) return false;
    bytes.remove_prefix(length);
  }
  return true;
}

std::string EscapeUnprintable(std::string_view bytes) {
  std::string escaped;
  while (!bytes.empty()) {
    const size_t length = PrintableLength(bytes);
    if (length == 0) escaped += fmt::format("\\x{:02x}", static_cast<uint8_t>(bytes[0]));
    escaped += bytes.substr(0, length);
    bytes.remove_prefix(length == 0 ? 1 : length);
  }
  return escaped;
}

}  // namespace seqfs
