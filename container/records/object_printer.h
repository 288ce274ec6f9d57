#pragma once

#include <absl/functional/function_ref.h>

#include <string>

#include "container/base/error.h"
#include "container/records/hash_map_order.h"
#include "container/records/record_type.h"

namespace seqfs {

// Objects nest at most this deep.
constexpr int kMaxObjectDepth = 100;

// An object holds one of an unknown class, or is nested too deeply. Its bytes may well be sound.
class UndecodableError : public Error {
 public:
  explicit UndecodableError(const std::string& message) : Error(ENOTSUP, message) {}
};

// Reads serialized objects and appends them to a string, as Java's toString would or as JSON.
// Malformed bytes throw DamageError. After any exception it must not be used again.
class ObjectPrinter {
 public:
  enum class Notation { kJava, kJson };

  ObjectPrinter(const RecordTypes& types, Notation notation, std::string& out)
      : types_(types), notation_(notation), out_(out) {}

  // Hadoop reads all records of a file into one object. If that is a MapWritable, earlier records
  // thus affect its order, through `table_size`.
  void PrintWhole(const RecordType& type, Input& in, uint32_t& table_size);

 private:
  // An object's hashCode in Java. It is right only within the key of a map.
  using HashCode = uint32_t;
  using Member = absl::FunctionRef<HashCode()>;

  [[nodiscard]] bool IsJson() const { return notation_ == Notation::kJson; }

  // The forms that all classes are made of.
  HashCode PrintString(std::string_view bytes);
  void PrintWord(std::string_view java, std::string_view json);
  void PrintHex(std::string_view bytes, bool is_spaced);
  void PrintFloat(int64_t bits, size_t width);
  HashCode PrintList(absl::FunctionRef<bool()> has_more, Member element);
  HashCode PrintCounted(uint32_t count, Member element);
  // Without a `table_size`, the entries keep their order.
  HashCode PrintMap(uint32_t count, Member key_or_value, uint32_t* table_size);
  HashCode Nested(Member member);

  // Hadoop's Writables.
  HashCode Print(const RecordType& type, Input& in);
  HashCode PrintSimple(const Writable& type, Input& in);
  HashCode PrintMapWritable(const RecordType& type, Input& in, uint32_t& table_size);
  void PrintArray(const RecordType& element, Input& in);
  void PrintTwoDArray(const RecordType& element, Input& in);
  void PrintTuple(Input& in);

  // Java's own values: in ObjectWritable, ArrayPrimitiveWritable and typed bytes.
  std::optional<HashCode> PrintPrimitive(std::string_view name, Input& in);
  void PrintObjectWritable(Input& in);
  // Returns the name of the declared class.
  std::string PrintInstance(Input& in);
  // Returns the name of the array's class.
  std::string PrintPrimitiveArray(Input& in);
  void PrintEnumSet(Input& in);
  HashCode PrintTypedBytes(Input& in);

  // A 32-bit count of things that each take at least a byte.
  static uint32_t ReadCount(Input& in);
  static HashCode HashOfBytes(std::string_view bytes);

  const RecordTypes& types_;
  Notation notation_;
  std::string& out_;
  int depth_ = 0;
  bool needs_hash_ = false;
};

}  // namespace seqfs
