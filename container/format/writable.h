#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "container/storage/input.h"

namespace seqfs {

constexpr std::string_view kTextClass = "org.apache.hadoop.io.Text";
constexpr std::string_view kBytesClass = "org.apache.hadoop.io.BytesWritable";
constexpr std::string_view kLongClass = "org.apache.hadoop.io.LongWritable";

// The names of the classes that Writable knows.
std::vector<std::string_view> SimpleClassNames();

// What seqfs knows about one key or value class. Malformed bytes throw DamageError.
class Writable {
 public:
  enum class Kind {
    kText,
    kBytes,
    kUtf8,
    kNull,
    kInteger,
    kVariableInteger,
    kBoolean,
    kFloat,
    kDigest,
    kUnknown
  };

  // Enough of a value's start to find the size of its content.
  static constexpr size_t kHeadSize = 9;

  explicit Writable(std::string_view class_name);

  [[nodiscard]] Kind kind() const { return kind_; }
  // Of a number, of a fixed-size object, or of a fixed-size length prefix.
  [[nodiscard]] size_t width() const { return width_; }
  // A length, then that many bytes.
  [[nodiscard]] bool IsByteString() const { return kind_ <= Kind::kUtf8; }
  // A number or a boolean.
  [[nodiscard]] bool IsScalar() const { return kind_ >= Kind::kInteger && kind_ <= Kind::kFloat; }
  // Shown as the serialized bytes.
  [[nodiscard]] bool IsOpaque() const { return kind_ >= Kind::kDigest; }
  [[nodiscard]] bool HasKnownOrder() const { return kind_ != Kind::kUnknown; }

  // Where the object lies in `size` serialized bytes that start with `head`, without a byte
  // string's length prefix and without a trailer.
  [[nodiscard]] Span Locate(std::string_view head, uint64_t size) const;
  [[nodiscard]] std::string_view Payload(std::string_view serialized) const;
  // Throws unless `serialized` is exactly one object.
  void Validate(std::string_view serialized) const;

  // A byte string's payload size, from its serialized size alone.
  [[nodiscard]] uint64_t PayloadSize(uint64_t serialized_size) const;
  [[nodiscard]] uint64_t MaxPayloadSize() const;
  // Appends what precedes a payload: a byte string's length, or nothing.
  void AppendPrefix(std::string& out, uint64_t payload_size) const;
  [[nodiscard]] std::string Serialize(std::string_view payload) const;

  // These read one object: a byte string's payload, and a scalar as an integer or a float's bits.
  std::string_view ReadPayload(Input& in) const {
    return in.Take(kind_ == Kind::kText ? in.Size() : in.BigEndian(width_));
  }
  int64_t ReadInteger(Input& in) const;

  // A scalar in decimal.
  [[nodiscard]] std::string Print(std::string_view serialized) const;
  // The scalar that prints as exactly `text`, if there is one.
  [[nodiscard]] std::optional<std::string> Parse(std::string_view text) const;

  // Bytes that compare, unsigned, as Hadoop compares the keys.
  [[nodiscard]] std::string SortKey(std::string_view serialized) const;
  // Where Hadoop's HashPartitioner sends the key, if the class's hash code is known.
  [[nodiscard]] std::optional<size_t> Partition(std::string_view serialized, size_t parts) const;

 private:
  [[nodiscard]] int64_t Integer(std::string_view serialized) const;

  Kind kind_ = Kind::kUnknown;
  size_t width_ = 0;
};

}  // namespace seqfs
