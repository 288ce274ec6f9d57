#include "container/load/field_parser.h"

#include <absl/strings/ascii.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "container/base/fail.h"
#include "container/records/line_printer.h"

namespace seqfs {
namespace {

using SimpleKind = Writable::Kind;
using nlohmann::json;

std::string_view ShortName(const RecordType& type) {
  return std::string_view(type.class_name).substr(type.class_name.rfind('.') + 1);
}

[[noreturn]] void FailMisfit(const RecordType& type, std::string_view text,
                             std::string_view advice = {}) {
  constexpr size_t kLongestQuote = 40;
  Fail(EINVAL, "'{}{}' does not fit the class {}{}", text.substr(0, kLongestQuote),
       text.size() > kLongestQuote ? "..." : "", ShortName(type), advice);
}

// Appends the bytes. Spaces may stand between them.
bool ParseHex(std::string_view text, std::string& out) {
  for (const char *next = text.data(), *end = next + text.size(); next != end;) {
    if (*next == ' ') {
      ++next;
      continue;
    }
    uint8_t byte = 0;
    if (end - next < 2 || std::from_chars(next, next + 2, byte, 16).ptr != next + 2) return false;
    out.push_back(static_cast<char>(byte));
    next += 2;
  }
  return true;
}

template <class Number>
Number ParseWholeNumber(const RecordType& type, std::string_view text) {
  std::string_view digits = text;
  while (digits.starts_with(' ')) digits.remove_prefix(1);
  while (digits.ends_with(' ')) digits.remove_suffix(1);
  if (digits.starts_with('+') && !digits.starts_with("+-")) digits.remove_prefix(1);
  Number number{};
  const auto result = std::from_chars(digits.begin(), digits.end(), number);
  if (result.ec != std::errc() || result.ptr != digits.end()) FailMisfit(type, text);
  return number;
}

void AppendScalar(const RecordType& type, std::string_view text, std::string& out) {
  const size_t width = type.simple.width();
  if (type.simple.kind() == SimpleKind::kBoolean) {
    const std::string word = absl::AsciiStrToLower(std::string(text));
    if (word != "true" && word != "false") FailMisfit(type, text);
    return out.push_back(word == "true" ? '\1' : '\0');
  }
  if (type.simple.kind() == SimpleKind::kFloat) {
    return width == 4
               ? AppendU32(out, std::bit_cast<uint32_t>(ParseWholeNumber<float>(type, text)))
               : AppendU64(out, std::bit_cast<uint64_t>(ParseWholeNumber<double>(type, text)));
  }
  const auto number = ParseWholeNumber<int64_t>(type, text);
  if (const int64_t high = number >> (8 * width - 1); high != 0 && high != -1)
    FailMisfit(type, text);
  type.simple.kind() == SimpleKind::kInteger ? AppendBigEndian(out, number, width)
                                             : AppendVLong(out, number);
}

void SetByteString(const RecordType& type, std::string_view payload, std::string& out) {
  if (payload.size() > type.simple.MaxPayloadSize())
    FailMisfit(type, payload, ", since it is too long");
  out.clear();
  type.simple.AppendPrefix(out, payload.size());
  out.append(payload);
}

void AppendMap(const json& object, int depth, std::string& out);

// With the id of its class.
void AppendMapMember(const json& member, int depth, std::string& out) {
  if (member.is_string()) {
    AppendString(out += '\x8c', member.get_ref<const std::string&>());
  } else if (member.is_null()) {
    out += '\x89';
  } else if (member.is_boolean()) {
    out += {'\x82', member.get<bool>() ? '\1' : '\0'};
  } else if (member.is_number_float()) {
    AppendU64(out += '\1', std::bit_cast<uint64_t>(member.get<double>()));
  } else if (member.is_object()) {
    AppendMap(member, depth + 1, out += '\x87');
  } else if (member.is_array()) {
    Fail(EINVAL, "Hadoop cannot read an array in a MapWritable");
  } else if (member.is_number_unsigned() && member.get<uint64_t>() > INT64_MAX) {
    Fail(EINVAL, "{} does not fit the class LongWritable", member.dump());
  } else {
    AppendU64(out += '\x86', member.get<int64_t>());
  }
}

void AppendMap(const json& object, int depth, std::string& out) {
  constexpr std::string_view kDoubleClass = "org.apache.hadoop.io.DoubleWritable";
  if (depth >= kMaxObjectDepth) Fail(EINVAL, "its objects nest more than {} deep", kMaxObjectDepth);
  if (std::ranges::any_of(object, &json::is_number_float)) {
    AppendBigEndian(out += "\1\1", kDoubleClass.size(), 2);
    out.append(kDoubleClass);
  } else {
    out.push_back('\0');
  }
  AppendU32(out, object.size());
  for (const auto& [name, member] : object.get_ref<const json::object_t&>()) {
    AppendString(out += '\x8c', name);
    AppendMapMember(member, depth, out);
  }
}

void ParseJsonValue(const RecordType& type, std::string_view name, const json& member,
                    std::string& out) {
  out.clear();
  if (type.kind == RecordType::Kind::kMap && member.is_object()) return AppendMap(member, 0, out);
  if (type.kind != RecordType::Kind::kSimple && type.kind != RecordType::Kind::kMap) {
    Fail(EINVAL, "a {} can be loaded only from \"{}_hex\"", ShortName(type), name);
  }
  const Writable& simple = type.simple;
  if (member.is_string() && type.kind == RecordType::Kind::kSimple) {
    return ParseContent(type, member.get_ref<const std::string&>(), out);
  }
  if (member.is_null() && simple.kind() == SimpleKind::kNull) return;
  if (simple.IsScalar() && member.is_primitive()) {
    std::string text = member.dump();
    if (simple.kind() != SimpleKind::kFloat && text.ends_with(".0")) text.resize(text.size() - 2);
    return AppendScalar(type, text, out);
  }
  Fail(EINVAL,
       "the {0} is a JSON {1}, which does not fit the class {2}; choose another with --{0}-class",
       name, member.type_name(), ShortName(type));
}

// Throws unless the bytes are one object, and `member` is what that is printed as. Otherwise an
// edit to the member would silently be lost.
void CheckAgainst(const RecordType& type, std::string_view name, const json* member,
                  std::string_view bytes) {
  if (type.kind == RecordType::Kind::kUnknown) return;
  static const LineFormat kJsonLines({.style = RecordStyle::kJson});
  std::string line;
  try {
    type.simple.Validate(bytes);
    LinePrinter(kJsonLines,
                {.key_class = "org.apache.hadoop.io.NullWritable", .value_class = type.class_name})
        .Print({}, bytes, line);
  } catch (const DamageError& error) {
    Fail(EINVAL, "\"{}_hex\" is no {}: {}", name, ShortName(type), error.what());
  }
  if (member == nullptr || member->is_null()) return;
  if (const json printed = json::parse(line).at("value");
      !printed.is_null() && printed != *member) {
    Fail(EINVAL, "\"{0}\" and \"{0}_hex\" disagree; leave out the one that is out of date", name);
  }
}

}  // namespace

void ParseField(const RecordType& type, std::string_view text, std::string& out) {
  const SimpleKind kind = type.simple.kind();
  if (kind == SimpleKind::kText || kind == SimpleKind::kUtf8) return SetByteString(type, text, out);
  out.clear();
  if (type.simple.IsScalar()) return AppendScalar(type, text, out);
  if (kind == SimpleKind::kNull) {
    if (!text.empty() && text != "(null)") FailMisfit(type, text);
    return;
  }
  if (type.kind != RecordType::Kind::kSimple && type.kind != RecordType::Kind::kUnknown) {
    Fail(EINVAL, "a {} can be loaded only with --json", ShortName(type));
  }
  if (!ParseHex(text, out) || (kind == SimpleKind::kDigest && out.size() != type.simple.width())) {
    FailMisfit(type, text, ", which is written in hex");
  }
  if (kind == SimpleKind::kBytes) SetByteString(type, std::exchange(out, {}), out);
}

void ParseContent(const RecordType& type, std::string_view text, std::string& out) {
  type.simple.IsByteString() ? SetByteString(type, text, out) : ParseField(type, text, out);
}

void ParseJsonField(const RecordType& type, std::string_view name, const json* member,
                    const json* hex, std::string& out) {
  out.clear();
  if (hex == nullptr) {
    if (member != nullptr) return ParseJsonValue(type, name, *member, out);
    if (type.simple.kind() == SimpleKind::kNull) return;
    Fail(EINVAL, "it has no member \"{}\"", name);
  }
  if (!hex->is_string() || !ParseHex(hex->get_ref<const std::string&>(), out)) {
    Fail(EINVAL, "\"{}_hex\" is not a string of hex digits", name);
  }
  if (type.simple.IsByteString()) SetByteString(type, std::exchange(out, {}), out);
  CheckAgainst(type, name, member, out);
}

}  // namespace seqfs
