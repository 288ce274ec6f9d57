#include "container/records/java_text.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>

#include "container/base/bytes.h"

namespace seqfs {
namespace {

struct Utf8Step {
  size_t size;  // Of the character, or of the bytes that one U+FFFD stands for.
  bool is_valid;
  uint32_t point = 0;
};

bool IsSurrogate(uint32_t point) { return point >= 0xd800 && point < 0xe000; }

Utf8Step DecodeUtf8(std::string_view bytes) {
  const auto first = static_cast<uint8_t>(bytes[0]);
  if (first < 0x80) return {1, true, first};
  if (first < 0xc2 || first > 0xf4) return {1, false};
  const auto size = static_cast<size_t>(std::countl_one(first));
  // The second byte is where over-long forms, and points past U+10FFFF, show.
  uint8_t least = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
  uint8_t most = first == 0xf4 ? 0x8f : 0xbf;
  uint32_t point = first & (0x7fU >> size);
  for (size_t i = 1; i < size; ++i, least = 0x80, most = 0xbf) {
    const uint8_t byte = i < bytes.size() ? static_cast<uint8_t>(bytes[i]) : 0;
    if (byte < least || byte > most) return {i, false};
    point = point << 6 | (byte & 0x3f);
  }
  return {size, !IsSurrogate(point), point};
}

void AppendUtf8(std::string& out, uint32_t point) {
  const int tail = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  out.push_back(static_cast<char>(tail == 0 ? point : 0xff80U >> tail | point >> 6 * tail));
  for (int i = tail - 1; i >= 0; --i)
    out.push_back(static_cast<char>(0x80 | (point >> 6 * i & 0x3f)));
}

void AppendFloatAsJava(std::string& out, std::floating_point auto number) {
  if (std::signbit(number) && !std::isnan(number)) out.push_back('-');
  number = std::abs(number);
  if (!std::isfinite(number)) {
    out.append(std::isnan(number) ? "NaN" : "Infinity");
    return;
  }
  std::array<char, 32> buffer{};
  const auto print = [&](auto... how) {
    return std::string_view(buffer.data(),
                            std::to_chars(buffer.begin(), buffer.end(), number, how...).ptr);
  };
  if (number == 0 || (number >= decltype(number){1} / 1000 && number < 10'000'000)) {
    const std::string_view text = print(std::chars_format::fixed);
    out.append(text).append(text.contains('.') ? "" : ".0");
    return;
  }
  std::string_view text = print(std::chars_format::scientific);
  // Java prints at least two digits, and then the closest two.
  if (!text.contains('.')) text = print(std::chars_format::scientific, 1);
  const size_t mark = text.find('e');
  out.append(text.substr(0, mark)).append(text[mark + 1] == '-' ? "E-" : "E");
  out.append(text.substr(text.find_first_not_of('0', mark + 2)));
}

}  // namespace

void AppendInteger(std::string& out, int64_t number) {
  std::array<char, 20> digits;
  out.append(digits.data(),
             std::to_chars(digits.begin(), digits.end(), number).ptr - digits.data());
}

void AppendJavaFloat(std::string& out, float number) { AppendFloatAsJava(out, number); }
void AppendJavaFloat(std::string& out, double number) { AppendFloatAsJava(out, number); }

char* WriteHex(char* out, std::string_view bytes, bool is_spaced) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  for (const char byte : bytes) {
    *out++ = kDigits[static_cast<uint8_t>(byte) >> 4];
    *out++ = kDigits[byte & 15];
    if (is_spaced) *out++ = ' ';
  }
  return is_spaced && !bytes.empty() ? out - 1 : out;
}

void AppendHex(std::string& out, std::string_view bytes, bool is_spaced) {
  const size_t start = out.size();
  out.resize_and_overwrite(start + (is_spaced ? 3 : 2) * bytes.size(), [&](char* text, size_t) {
    return WriteHex(text + start, bytes, is_spaced) - text;
  });
}

size_t ValidUtf8Length(std::string_view bytes) {
  constexpr uint64_t kHighBits = 0x8080808080808080;
  size_t done = 0;
  while (done < bytes.size()) {
    const auto word = [&](size_t number) { return LoadU64(&bytes[done + 8 * number]); };
    while (done + 32 < bytes.size() && ((word(0) | word(1) | word(2) | word(3)) & kHighBits) == 0)
      done += 32;
    // The last word overlaps the one before it.
    if (const size_t end = std::min(done + 8, bytes.size());
        end >= 8 && (LoadU64(&bytes[end - 8]) & kHighBits) == 0) {
      done = end;
      continue;
    }
    const Utf8Step step = DecodeUtf8(bytes.substr(done));
    if (!step.is_valid) break;
    done += step.size;
  }
  return done;
}

void AppendRepairedUtf8(std::string& out, std::string_view bytes) {
  while (true) {
    const size_t valid = ValidUtf8Length(bytes);
    out.append(bytes.data(), valid);
    if (valid == bytes.size()) return;
    out.append("\xef\xbf\xbd");
    bytes.remove_prefix(valid + DecodeUtf8(bytes.substr(valid)).size);
  }
}

std::string FromModifiedUtf8(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    if (bytes.starts_with("\xc0\x80")) {
      text.push_back('\0');
      bytes.remove_prefix(2);
      continue;
    }
    const Utf8Step step = DecodeUtf8(bytes);
    const std::string_view rest = bytes.substr(step.size);
    const uint32_t next = step.point >> 10 == 0x36 && !rest.empty() ? DecodeUtf8(rest).point : 0;
    if (next >> 10 == 0x37) {
      AppendUtf8(text, 0x10000 + ((step.point & 0x3ff) << 10 | (next & 0x3ff)));
      bytes = rest.substr(3);
    } else {
      text.append(IsSurrogate(step.point) ? "?" : bytes.substr(0, step.size));
      bytes = rest;
    }
  }
  return text;
}

std::string FromJavaChar(uint16_t unit) {
  std::string text;
  AppendUtf8(text, IsSurrogate(unit) ? '?' : unit);
  return text;
}

std::string Utf16SortKey(std::string_view text) {
  // Only there do the two orders differ: in UTF-16, U+E000 to U+FFFF come after all higher points.
  std::string key(text);
  for (char& byte : key) {
    if (byte == '\xee' || byte == '\xef') byte = static_cast<char>(byte + 0x10);
  }
  return key;
}

}  // namespace seqfs
