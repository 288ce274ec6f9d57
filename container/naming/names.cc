#include "container/naming/names.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "container/base/hash.h"
#include "container/base/text.h"

namespace seqfs {
namespace {

// Leaves room within PATH_MAX for one more name and for where the container is mounted.
constexpr size_t kMaxDirectorySize = 3072;
constexpr size_t kMaxKeptExtension = 32;
// Cutting a name keeps more than this of its start.
constexpr size_t kSurelyKeptSize = 192;

std::string_view ExtensionOf(std::string_view name) {
  const size_t dot = name.rfind('.');
  return dot == std::string_view::npos || dot == 0 ? std::string_view() : name.substr(dot);
}

std::string Shorten(std::string name) {
  if (name.size() <= kMaxNameSize) return name;
  std::string_view extension = ExtensionOf(name);
  if (extension.size() > kMaxKeptExtension) extension = {};
  const std::string ending = fmt::format("~{:016x}{}", Hash(name), extension);
  size_t kept = kMaxNameSize - ending.size();
  for (int i = 0; i < 3 && (name[kept] & 0xc0) == 0x80; ++i) --kept;  // Not within a character.
  return name.substr(0, kept) + ending;
}

void AppendName(std::string& path, std::string_view component) {
  if (!path.empty()) path.push_back('/');
  const bool is_plain = std::none_of(component.begin(), component.end(),
                                     [](char byte) { return byte == '\0' || byte == '/'; });
  if (component == "..") {
    path.append("%2E%2E");
  } else if (is_plain && component.size() <= kMaxNameSize) {
    path.append(component);
  } else {
    std::string name;
    for (const char& byte : component) {
      name.append(byte == '\0' ? "%00" : byte == '/' ? "%2F" : std::string_view(&byte, 1));
    }
    path.append(Shorten(std::move(name)));
  }
}

KeyPath PathOfText(std::string_view whole) {
  KeyPath result{{}, whole.ends_with('/')};
  for (std::string_view text = whole; !text.empty();) {
    std::string_view component = text.substr(0, text.find('/'));
    if (!component.empty() && component != ".") {
      result.is_too_deep = result.path.size() > kMaxDirectorySize;
      if (result.is_too_deep) component = text;
      AppendName(result.path, component);
    }
    text.remove_prefix(std::min(component.size() + 1, text.size()));
  }
  result.is_exact = !whole.empty() && result.path == whole;
  return result;
}

uint32_t Bits(std::string_view text, size_t at, uint32_t mask) {
  return static_cast<uint8_t>(text[at]) & mask;
}

// The obsolete UTF8 class stores a character past U+FFFF as two surrogates of three bytes each.
std::string JoinSurrogates(std::string_view text) {
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.size() - i < 6 || text[i] != '\xed' || Bits(text, i + 1, 0xf0) != 0xa0 ||
        text[i + 3] != '\xed' || Bits(text, i + 4, 0xf0) != 0xb0) {
      out.push_back(text[i]);
      continue;
    }
    const uint32_t point = 0x10000 + (Bits(text, i + 1, 0xf) << 16 | Bits(text, i + 2, 0x3f) << 10 |
                                      Bits(text, i + 4, 0xf) << 6 | Bits(text, i + 5, 0x3f));
    out.push_back(static_cast<char>(0xf0 | point >> 18));
    for (const int shift : {12, 6, 0})
      out.push_back(static_cast<char>(0x80 | (point >> shift & 0x3f)));
    i += 5;
  }
  return out;
}

std::string SplitIntoSurrogates(std::string_view text) {
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    if (Bits(text, i, 0xf8) != 0xf0 || !IsPrintable(text.substr(i, 4))) {
      out.push_back(text[i]);
      continue;
    }
    const uint32_t point = (Bits(text, i, 7) << 18 | Bits(text, i + 1, 0x3f) << 12 |
                            Bits(text, i + 2, 0x3f) << 6 | Bits(text, i + 3, 0x3f)) -
                           0x10000;
    for (const uint32_t half : {0xd800 + (point >> 10), 0xdc00 + (point & 0x3ff)}) {
      out += {'\xed', static_cast<char>(0x80 | (half >> 6 & 0x3f)),
              static_cast<char>(0x80 | (half & 0x3f))};
    }
    i += 3;
  }
  return out;
}

}  // namespace

KeyPath PathOfKey(const Writable& key_class, std::string_view key) {
  if (key_class.IsScalar()) return {.path = key_class.Print(key), .is_exact = true};
  const std::string_view bytes = key_class.Payload(key);
  if (key_class.kind() == Writable::Kind::kUtf8) return PathOfText(JoinSurrogates(bytes));
  if (key_class.kind() == Writable::Kind::kText ||
      (key_class.IsByteString() && IsPrintable(bytes))) {
    return PathOfText(bytes);
  }
  const auto* first = reinterpret_cast<const uint8_t*>(bytes.data());
  return {Shorten(fmt::format("{:02x}", fmt::join(first, first + bytes.size(), "")))};
}

std::optional<std::string> KeyOfPath(const Writable& key_class, std::string_view path) {
  if (key_class.IsScalar()) return key_class.Parse(path);
  if (!key_class.IsByteString()) return std::nullopt;
  if (key_class.kind() != Writable::Kind::kUtf8) return key_class.Serialize(path);
  const std::string text = SplitIntoSurrogates(path);
  if (text.size() > key_class.MaxPayloadSize()) return std::nullopt;
  return key_class.Serialize(text);
}

std::string NumberedName(std::string_view name, uint64_t number) {
  const std::string_view extension = ExtensionOf(name);
  name.remove_suffix(extension.size());
  return Shorten(fmt::format("{}~{}{}", name, number, extension));
}

std::optional<std::string> UnnumberedName(std::string_view name) {
  const std::string_view extension = ExtensionOf(name);
  name.remove_suffix(extension.size());
  const size_t tilde = name.find_last_not_of("0123456789");
  if (tilde == 0 || tilde >= name.size() - 1 || name[tilde] != '~') return std::nullopt;
  return std::string(name.substr(0, tilde)).append(extension);
}

std::string_view NumberedPrefix(std::string_view name) {
  return name.substr(0, std::min(name.size() - ExtensionOf(name).size(), kSurelyKeptSize));
}

bool MayBeEscapedOrCut(std::string_view name) {
  return (name.size() > kSurelyKeptSize && name.find('~') != std::string_view::npos) ||
         name.find("%00") != std::string_view::npos || name.find("%2") != std::string_view::npos;
}

bool MayBeMadeUp(std::string_view name) {
  return MayBeEscapedOrCut(name) || UnnumberedName(name).has_value();
}

}  // namespace seqfs
