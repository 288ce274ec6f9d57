#include "container/format/writable.h"

#include <array>
#include <charconv>
#include <ranges>

#include "container/base/fail.h"
#include "container/storage/input.h"

namespace seqfs {
namespace {

using Kind = Writable::Kind;

struct KnownClass {
  std::string_view name;
  Kind kind;
  size_t width;
};

constexpr std::array<KnownClass, 15> kClasses{{
    {kTextClass, Kind::kText, 0},
    {kBytesClass, Kind::kBytes, 4},
    {"org.apache.hadoop.hbase.io.ImmutableBytesWritable", Kind::kBytes, 4},
    {"org.apache.hadoop.io.UTF8", Kind::kUtf8, 2},
    {"org.apache.hadoop.io.NullWritable", Kind::kNull, 0},
    {"org.apache.hadoop.io.ByteWritable", Kind::kInteger, 1},
    {"org.apache.hadoop.io.ShortWritable", Kind::kInteger, 2},
    {"org.apache.hadoop.io.IntWritable", Kind::kInteger, 4},
    {kLongClass, Kind::kInteger, 8},
    {"org.apache.hadoop.io.VIntWritable", Kind::kVariableInteger, 4},
    {"org.apache.hadoop.io.VLongWritable", Kind::kVariableInteger, 8},
    {"org.apache.hadoop.io.BooleanWritable", Kind::kBoolean, 1},
    {"org.apache.hadoop.io.FloatWritable", Kind::kFloat, 4},
    {"org.apache.hadoop.io.DoubleWritable", Kind::kFloat, 8},
    {"org.apache.hadoop.io.MD5Hash", Kind::kDigest, 16},
}};

constexpr uint64_t kSignBit = uint64_t{1} << 63;

int64_t SignExtend(uint64_t bits, size_t width) {
  const size_t unused = 64 - 8 * width;
  return static_cast<int64_t>(bits << unused) >> unused;
}

// The shortest text that reads back the same, with Java's ".0" on whole numbers.
std::string PrintFloat(auto number) {
  std::string text = fmt::format("{}", number);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

// Zero if `text` is no number; the caller checks by printing the result.
template <class T>
T ParseNumber(std::string_view text) {
  T number{};
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

}  // namespace

std::vector<std::string_view> SimpleClassNames() {
  return kClasses | std::views::transform(&KnownClass::name) | std::ranges::to<std::vector>();
}

Writable::Writable(std::string_view class_name) {
  for (const KnownClass& known : kClasses) {
    if (known.name == class_name) {
      kind_ = known.kind;
      width_ = known.width;
    }
  }
}

Span Writable::Locate(std::string_view head, uint64_t size) const {
  if (IsOpaque()) return {0, size};
  Input in(head);
  Span span{0, width_};
  if (IsByteString()) {
    span.size = kind_ == Kind::kText ? in.Size() : in.BigEndian(width_);
    span.offset = in.position();
  } else if (kind_ == Kind::kVariableInteger) {
    in.VLong();
    span.size = in.position();
  }
  if (span.end() > std::min<uint64_t>(size, INT32_MAX)) {
    FailDamaged("a key or value claims {} bytes that are not there", span.size);
  }
  return span;
}

std::string_view Writable::Payload(std::string_view serialized) const {
  const Span span = Locate(serialized, serialized.size());
  return serialized.substr(span.offset, span.size);
}

void Writable::Validate(std::string_view serialized) const {
  // It is called for every key of a scan, and most are short text.
  if (kind_ == Kind::kText && !serialized.empty() && serialized.size() <= 0x80 &&
      static_cast<size_t>(serialized[0]) == serialized.size() - 1) {
    return;
  }
  if (Locate(serialized, serialized.size()).end() != serialized.size()) {
    FailDamaged("a key is longer than its class allows");
  }
}

uint64_t Writable::PayloadSize(uint64_t serialized_size) const {
  for (uint64_t prefix = 1; prefix <= std::min<uint64_t>(serialized_size, kHeadSize); ++prefix) {
    const uint64_t size = serialized_size - prefix;
    if (prefix == (kind_ == Kind::kText ? 1 + VLongTailSize(static_cast<int64_t>(size)) : width_)) {
      return size;
    }
  }
  FailDamaged("a value of {} bytes, which its class cannot have", serialized_size);
}

uint64_t Writable::MaxPayloadSize() const { return kind_ == Kind::kUtf8 ? UINT16_MAX : INT32_MAX; }

void Writable::AppendPrefix(std::string& out, uint64_t payload_size) const {
  if (kind_ == Kind::kText) {
    AppendSize(out, payload_size);
  } else if (IsByteString()) {
    AppendBigEndian(out, payload_size, width_);
  }
}

std::string Writable::Serialize(std::string_view payload) const {
  std::string serialized;
  serialized.reserve(payload.size() + 4);
  AppendPrefix(serialized, payload.size());
  return serialized.append(payload);
}

int64_t Writable::Integer(std::string_view serialized) const {
  Input in(serialized);
  return ReadInteger(in);
}

int64_t Writable::ReadInteger(Input& in) const {
  return kind_ == Kind::kVariableInteger ? in.VLong() : SignExtend(in.BigEndian(width_), width_);
}

std::string Writable::Print(std::string_view serialized) const {
  const int64_t bits = Integer(serialized);
  if (kind_ == Kind::kBoolean) return bits != 0 ? "true" : "false";
  if (kind_ != Kind::kFloat) return std::to_string(bits);
  return width_ == 4 ? PrintFloat(std::bit_cast<float>(static_cast<int32_t>(bits)))
                     : PrintFloat(std::bit_cast<double>(bits));
}

std::optional<std::string> Writable::Parse(std::string_view text) const {
  std::string serialized;
  if (kind_ == Kind::kBoolean) {
    serialized.push_back(text == "true" ? '\1' : '\0');
  } else if (kind_ == Kind::kFloat && width_ == 4) {
    AppendU32(serialized, std::bit_cast<uint32_t>(ParseNumber<float>(text)));
  } else if (kind_ == Kind::kFloat) {
    AppendU64(serialized, std::bit_cast<uint64_t>(ParseNumber<double>(text)));
  } else if (kind_ == Kind::kVariableInteger) {
    AppendVLong(serialized, SignExtend(ParseNumber<int64_t>(text), width_));
  } else {
    AppendBigEndian(serialized, ParseNumber<int64_t>(text), width_);
  }
  if (Print(serialized) != text) return std::nullopt;
  return serialized;
}

std::string Writable::SortKey(std::string_view serialized) const {
  if (!IsScalar()) return std::string(Payload(serialized));
  const int64_t number = Integer(serialized);
  const auto bits = static_cast<uint64_t>(number);
  std::string key;
  AppendU64(key, kind_ == Kind::kFloat && number < 0 ? ~bits : bits ^ kSignBit);
  return key;
}

std::optional<size_t> Writable::Partition(std::string_view serialized, size_t parts) const {
  uint32_t hash = 1;
  if (kind_ == Kind::kBoolean) {
    hash = Integer(serialized) != 0 ? 0 : 1;
  } else if (IsScalar()) {
    hash = static_cast<uint32_t>(Integer(serialized));
  } else if (IsByteString()) {
    for (const char byte : Payload(serialized)) hash = 31 * hash + static_cast<int8_t>(byte);
  } else {
    return std::nullopt;
  }
  return (hash & INT32_MAX) % parts;
}

}  // namespace seqfs
