#pragma once

#include <absl/functional/function_ref.h>

#include <string>

#include "container/base/error.h"
#include "container/records/map_order.h"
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
  // A Writable's hashCode in Java. It is right only within the key of a map.
  using HashCode = uint32_t;
  using Member = absl::FunctionRef<void()>;
  using MapSorter = absl::FunctionRef<void(std::vector<MapEntry>&)>;

  [[nodiscard]] bool IsJson() const { return notation_ == Notation::kJson; }

  // The forms that all classes are made of.
  void PrintString(std::string_view bytes);
  void PrintWord(std::string_view java, std::string_view json);
  void PrintHex(std::string_view bytes, bool is_spaced);
  void PrintFloat(int64_t bits, size_t width);
  void PrintList(absl::FunctionRef<bool()> has_more, Member element);
  void PrintCounted(uint32_t count, Member element);
  // `key` prints one, and returns what `sort` needs of it. JSON keeps the stored order.
  void PrintMap(uint32_t count, absl::FunctionRef<MapEntry()> key, Member value, MapSorter sort);
  void Nested(Member member);

  // Hadoop's Writables.
  HashCode Print(const RecordType& type, Input& in);
  HashCode PrintSimple(const Writable& type, Input& in);
  HashCode PrintMapWritable(const RecordType& type, Input& in, uint32_t& table_size);
  void PrintArray(const RecordType& element, Input& in);
  void PrintTwoDArray(const RecordType& element, Input& in);
  void PrintTuple(Input& in);

  // Java's own values: in ObjectWritable, ArrayPrimitiveWritable and typed bytes.
  // Returns false if `name` is not that of a primitive type.
  bool PrintPrimitive(std::string_view name, Input& in);
  void PrintObjectWritable(Input& in);
  // Returns the name of the declared class.
  std::string PrintInstance(Input& in);
  // Returns the name of the array's class.
  std::string PrintPrimitiveArray(Input& in);
  void PrintEnumSet(Input& in);
  void PrintTypedBytes(Input& in);

  // A 32-bit count of things that each take at least a byte.
  static uint32_t ReadCount(Input& in);

  const RecordTypes& types_;
  Notation notation_;
  std::string& out_;
  int depth_ = 0;
  bool needs_hash_ = false;
};

}  // namespace seqfs
