#include "container/records/quick_printer.h"

#include <charconv>

#include "container/records/java_text.h"

namespace seqfs {
namespace {

constexpr size_t kLongestInteger = 20;

// A call of memcpy costs more than two moves that overlap.
template <size_t kSize>
[[gnu::always_inline]] inline void CopyBothEnds(char* out, std::string_view bytes) {
  std::memcpy(out, bytes.data(), kSize);
  std::memcpy(out + bytes.size() - kSize, bytes.data() + bytes.size() - kSize, kSize);
}

[[gnu::always_inline]] inline char* CopyTo(char* out, std::string_view bytes) {
  if (bytes.size() < 8 || bytes.size() > 64) {
    bytes.copy(out, bytes.size());
  } else if (bytes.size() >= 32) {
    CopyBothEnds<32>(out, bytes);
  } else if (bytes.size() >= 16) {
    CopyBothEnds<16>(out, bytes);
  } else {
    CopyBothEnds<8>(out, bytes);
  }
  return out + bytes.size();
}

// The size of the prefix, if that gives just the length of the rest; else 0.
[[gnu::always_inline]] inline size_t TextPrefixSize(std::string_view bytes) {
  if (bytes.empty()) return 0;
  const auto first = static_cast<uint8_t>(bytes[0]);
  if (first < 0x80) return first == bytes.size() - 1 ? 1 : 0;
  const size_t tail = 0x90 - size_t{first};
  if (tail < 1 || tail > 4 || tail >= bytes.size()) return 0;
  return Input(bytes.substr(1)).BigEndian(tail) == bytes.size() - 1 - tail ? 1 + tail : 0;
}

}  // namespace

QuickPrinter::Field QuickPrinter::FieldOf(const RecordType& type, RecordStyle style) {
  const bool is_content = style == RecordStyle::kValues;
  switch (type.simple.kind()) {
    case Writable::Kind::kText:
      return {Form::kText, 0};
    case Writable::Kind::kBytes:
      return {is_content ? Form::kRawBytes : Form::kHex, type.simple.width()};
    case Writable::Kind::kInteger:
      return {Form::kInteger, type.simple.width()};
    case Writable::Kind::kNull:
      return {is_content ? Form::kOther : Form::kNull, 0};
    default:
      return {Form::kOther, 0};
  }
}

QuickPrinter::QuickPrinter(const LineFormat& format, const Header& header)
    : key_(FieldOf(format.KeyTypeOf(header), format.style)),
      value_(FieldOf(format.ValueTypeOf(header), format.style)) {
  if (format.style == RecordStyle::kValues) key_.form = Form::kLeftOut;
  if (format.style == RecordStyle::kJson || format.escapes) key_.form = Form::kOther;
}

[[gnu::always_inline]] inline char* QuickPrinter::Write(Field field, std::string_view bytes,
                                                        char* out) {
  if (field.form == Form::kText) {
    const size_t prefix = TextPrefixSize(bytes);
    return prefix != 0 ? CopyTo(out, {bytes.data() + prefix, bytes.size() - prefix}) : nullptr;
  }
  if (field.form == Form::kNull) return bytes.empty() ? CopyTo(out, "(null)") : nullptr;
  if (field.form == Form::kInteger) {
    if (bytes.size() != field.width) return nullptr;
    int64_t number = bytes[0] & 0x80 ? -1 : 0;
    for (const char byte : bytes) number = number << 8 | static_cast<uint8_t>(byte);
    return std::to_chars(out, out + kLongestInteger, number).ptr;
  }
  if (bytes.size() < field.width || LoadU32(bytes.data()) != bytes.size() - field.width)
    return nullptr;
  bytes.remove_prefix(field.width);
  return field.form == Form::kRawBytes ? CopyTo(out, bytes) : WriteHex(out, bytes, true);
}

bool QuickPrinter::TryPrint(const Unit& unit, std::string_view values, std::string& out) const {
  if (key_.form == Form::kOther || value_.form == Form::kOther) return false;
  const auto room_for = [&](Field field, size_t size) {
    return (field.form == Form::kHex ? 3 : 1) * size + (kLongestInteger + 1) * unit.count();
  };
  const size_t start = out.size();
  const bool has_keys = key_.form != Form::kLeftOut;
  const size_t room = room_for(key_, unit.keys.size()) + room_for(value_, values.size());
  out.resize_and_overwrite(start + room, [&, key = key_, value = value_](char* text, size_t) {
    char* next = text + start;
    for (size_t i = 0; i < unit.count(); ++i) {
      if (has_keys) {
        next = Write(key, unit.Key(i), next);
        if (next == nullptr) return start;
        *next++ = '\t';
      }
      const Span place = unit.Value(i, values.size());
      next = Write(value, {values.data() + place.offset, place.size}, next);
      if (next == nullptr) return start;
      *next++ = '\n';
    }
    // The separators are ASCII, so all fields are valid if the whole is.
    const std::string_view lines(text + start, next);
    return !has_keys || ValidUtf8Length(lines) == lines.size() ? start + lines.size() : start;
  });
  return out.size() > start;
}

}  // namespace seqfs
