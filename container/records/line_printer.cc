#include "container/records/line_printer.h"

#include <cmath>

#include "container/base/fail.h"
#include "container/base/text.h"
#include "container/records/java_text.h"
#include "container/records/json_text.h"

namespace seqfs {
namespace {

using Notation = ObjectPrinter::Notation;

bool IsByteString(const RecordType& type) {
  return type.kind == RecordType::Kind::kSimple && type.simple.IsByteString();
}

// Whether these are the bytes that `load` makes of the printed object.
bool IsUsualForm(const Writable& type, std::string_view bytes) {
  if (!type.IsScalar() || type.kind() == Writable::Kind::kInteger) return true;
  Input in(bytes);
  const int64_t bits = type.ReadInteger(in);
  if (type.kind() == Writable::Kind::kBoolean) return bits == 0 || bits == 1;
  if (type.kind() == Writable::Kind::kVariableInteger) {
    return bytes.size() == 1 + VLongTailSize(bits) &&
           (type.width() == 8 || std::in_range<int32_t>(bits));
  }
  if (type.width() == 4) {
    return bits == 0x7fc00000 || !std::isnan(std::bit_cast<float>(static_cast<int32_t>(bits)));
  }
  return bits == 0x7ff8000000000000 || !std::isnan(std::bit_cast<double>(bits));
}

}  // namespace

LineFormat::LineFormat(const PrintOptions& options)
    : style(options.style), escapes(options.escapes), types(options.types) {
  if (!options.key_type.empty()) key_type = RecordType::Parse(options.key_type);
  if (!options.value_type.empty()) value_type = RecordType::Parse(options.value_type);
}

RecordType LineFormat::KeyTypeOf(const Header& header) const {
  return key_type ? *key_type : types.Of(header.key_class);
}

RecordType LineFormat::ValueTypeOf(const Header& header) const {
  return value_type ? *value_type : types.Of(header.value_class);
}

LinePrinter::LinePrinter(const LineFormat& format, const Header& header, TableSizes table_sizes)
    : format_(format),
      key_type_(format.KeyTypeOf(header)),
      value_type_(format.ValueTypeOf(header)),
      is_key_described_(key_type_.class_name != header.key_class),
      is_value_described_(value_type_.class_name != header.value_class),
      table_sizes_(table_sizes) {}

std::optional<size_t> LinePrinter::PrintObject(const RecordType& type, std::string_view bytes,
                                               Notation notation, uint32_t& table_size,
                                               std::string& out) {
  if (type.kind == RecordType::Kind::kUnknown) return std::nullopt;
  const size_t start = out.size();
  Input in(bytes);
  try {
    ObjectPrinter(format_.types, notation, out).PrintWhole(type, in, table_size);
  } catch (const UndecodableError& error) {
    undecodable_ = error.what();
    out.resize(start);
    return std::nullopt;
  }
  // Hadoop passes over anything after an object that starts with a zero.
  if (!in.AtEnd() && in.Peek(1)[0] != '\0') {
    FailDamaged("{} bytes are left over after a {}", in.remaining(), type.class_name);
  }
  return in.position();
}

void LinePrinter::PrintField(const RecordType& type, std::string_view bytes, uint32_t& table_size,
                             std::string& out) {
  const size_t start = out.size();
  if (IsByteString(type) && (format_.style == RecordStyle::kValues ||
                             (format_.escapes && type.simple.kind() == Writable::Kind::kText))) {
    out.append(type.simple.Payload(bytes));
  } else if (format_.style == RecordStyle::kValues && type.simple.kind() == Writable::Kind::kNull) {
    return;
  } else if (!PrintObject(type, bytes, Notation::kJava, table_size, out)) {
    AppendHex(out, bytes, true);
  }
  if (format_.escapes)
    out.replace(start, std::string::npos, EscapeUnprintable(std::string_view(out).substr(start)));
}

void LinePrinter::PrintMember(std::string_view name, const RecordType& type, bool is_described,
                              std::string_view bytes, std::string& out) {
  out.append(1, '"').append(name).append("\":");
  bool is_exact = false;
  uint32_t table_size = kFirstTableSize;
  if (IsByteString(type)) {
    const std::string_view payload = type.simple.Payload(bytes);
    if (!is_described) bytes = payload;
    if (type.simple.kind() == Writable::Kind::kBytes && ValidUtf8Length(payload) < payload.size()) {
      out.append("null");
    } else if (type.simple.kind() == Writable::Kind::kUtf8) {
      const std::string text = FromModifiedUtf8(payload);
      is_exact = AppendJsonString(out, text) && text == payload;
    } else {
      is_exact = AppendJsonString(out, payload);
    }
  } else if (const auto size = PrintObject(type, bytes, Notation::kJson, table_size, out)) {
    if (!is_described) bytes = bytes.substr(0, *size);
    is_exact = type.kind == RecordType::Kind::kSimple && IsUsualForm(type.simple, bytes);
  } else {
    out.append("null");
  }
  if (is_exact && !is_described) return;
  AppendHex(out.append(",\"").append(name).append("_hex\":\""), bytes, false);
  out.push_back('"');
}

// That is the user's mistake, and no damage.
void LinePrinter::RequireFit(const RecordType& type, std::string_view bytes,
                             std::string_view field) {
  std::string ignored;
  uint32_t table_size = kFirstTableSize;
  try {
    if (PrintObject(type, bytes, Notation::kJson, table_size, ignored).value_or(bytes.size()) ==
        bytes.size())
      return;
  } catch (const DamageError&) {
  }
  Fail(EINVAL, "a {} of {} bytes cannot be decoded as {}; name another class", field, bytes.size(),
       type.class_name);
}

void LinePrinter::Print(std::string_view key, std::string_view value, std::string& out) {
  if (is_key_described_) RequireFit(key_type_, key, "key");
  if (is_value_described_) RequireFit(value_type_, value, "value");
  if (format_.style == RecordStyle::kJson) {
    out.push_back('{');
    PrintMember("key", key_type_, is_key_described_, key, out);
    out.push_back(',');
    PrintMember("value", value_type_, is_value_described_, value, out);
    out.push_back('}');
  } else {
    if (format_.style == RecordStyle::kPairs) {
      PrintField(key_type_, key, table_sizes_.key, out);
      out.push_back('\t');
    }
    PrintField(value_type_, value, table_sizes_.value, out);
  }
  out.push_back('\n');
}

std::string JsonMembersForClasses(const Header& header) {
  std::string members = "\"key_class\":";
  AppendJsonString(members, header.key_class);
  AppendJsonString(members.append(",\"value_class\":"), header.value_class);
  return members + ',';
}

}  // namespace seqfs
