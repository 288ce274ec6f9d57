// The forms of ObjectPrinter, and the Writables that are made of other Writables.

#include "container/records/object_printer.h"

#include <array>
#include <cmath>

#include "container/base/fail.h"
#include "container/records/java_text.h"
#include "container/records/json_text.h"

namespace seqfs {
namespace {

// The classes that a MapWritable does not name. Their ids count up from -127.
constexpr std::array<std::string_view, 15> kBuiltInMapClasses{
    "ArrayWritable",     "BooleanWritable", "BytesWritable",     "FloatWritable",
    "IntWritable",       "LongWritable",    "MapWritable",       "MD5Hash",
    "NullWritable",      "ObjectWritable",  "SortedMapWritable", "Text",
    "TwoDArrayWritable", "VIntWritable",    "VLongWritable"};

// The types of a MapWritable's keys and values, by their ids.
class MapClasses {
 public:
  MapClasses(const RecordTypes& types, Input& in) : types_(types) {
    for (auto count = static_cast<int8_t>(in.Byte()); count > 0; --count) {
      const uint8_t id = in.Byte();
      known_.emplace_back(id, types.Of(in.Take(in.BigEndian(2))));
    }
  }

  // The result lasts until the next call.
  const RecordType& ReadNext(Input& in) {
    const uint8_t id = in.Byte();
    for (const auto& [known_id, type] : known_) {
      if (known_id == id) return type;
    }
    const size_t position = id - size_t{0x81};
    if (position >= kBuiltInMapClasses.size()) FailDamaged("a map has no class with the id {}", id);
    const std::string name = fmt::format("org.apache.hadoop.io.{}", kBuiltInMapClasses[position]);
    return known_.emplace_back(id, types_.Of(name)).second;
  }

 private:
  const RecordTypes& types_;
  std::vector<std::pair<uint8_t, RecordType>> known_;
};

uint32_t HashOfBytes(std::string_view bytes) {
  uint32_t hash = 1;
  for (const char byte : bytes) hash = 31 * hash + static_cast<int8_t>(byte);
  return hash;
}

}  // namespace

uint32_t ObjectPrinter::ReadCount(Input& in) {
  const uint32_t count = in.U32();
  in.Require(count);
  return count;
}

void ObjectPrinter::PrintString(std::string_view bytes) {
  if (IsJson()) {
    AppendJsonString(out_, bytes);
  } else {
    AppendRepairedUtf8(out_, bytes);
  }
}

void ObjectPrinter::PrintWord(std::string_view java, std::string_view json) {
  out_.append(IsJson() ? json : java);
}

void ObjectPrinter::PrintHex(std::string_view bytes, bool is_spaced) {
  PrintWord("", "\"");
  AppendHex(out_, bytes, is_spaced && !IsJson());
  PrintWord("", "\"");
}

void ObjectPrinter::PrintFloat(int64_t bits, size_t width) {
  const auto print = [this](auto number) {
    const std::string_view quote = IsJson() && !std::isfinite(number) ? "\"" : "";
    out_.append(quote);
    AppendJavaFloat(out_, number);
    out_.append(quote);
  };
  width == 4 ? print(std::bit_cast<float>(static_cast<int32_t>(bits)))
             : print(std::bit_cast<double>(bits));
}

void ObjectPrinter::Nested(Member member) {
  if (++depth_ > kMaxObjectDepth) {
    throw UndecodableError(fmt::format("objects that nest more than {} deep", kMaxObjectDepth));
  }
  member();
  --depth_;
}

void ObjectPrinter::PrintList(absl::FunctionRef<bool()> has_more, Member element) {
  out_.push_back('[');
  for (bool is_first = true; has_more(); is_first = false) {
    if (!is_first) PrintWord(", ", ",");
    Nested(element);
  }
  out_.push_back(']');
}

void ObjectPrinter::PrintCounted(uint32_t count, Member element) {
  PrintList([&] { return count-- > 0; }, element);
}

void ObjectPrinter::PrintMap(uint32_t count, absl::FunctionRef<MapEntry()> key, Member value,
                             MapSorter sort) {
  const size_t start = out_.size();
  const auto take_printed = [&] {
    std::string printed = out_.substr(start);
    out_.resize(start);
    return printed;
  };
  std::vector<MapEntry> entries;
  while (entries.size() < count) {
    // A key in JSON is a string, so it holds the key as Java prints it.
    const Notation notation = std::exchange(notation_, Notation::kJava);
    const bool needed_hash = std::exchange(needs_hash_, true);
    Nested([&] { entries.push_back(key()); });
    notation_ = notation;
    needs_hash_ = needed_hash;
    if (IsJson()) PrintString(take_printed());
    PrintWord("=", ":");
    Nested(value);
    entries.back().printed = take_printed();
  }
  if (!IsJson()) sort(entries);
  out_.push_back('{');
  for (const MapEntry& entry : entries) {
    if (&entry != entries.data()) PrintWord(", ", ",");
    out_.append(entry.printed);
  }
  out_.push_back('}');
}

void ObjectPrinter::PrintWhole(const RecordType& type, Input& in, uint32_t& table_size) {
  if (type.kind == RecordType::Kind::kSimple) {
    PrintSimple(type.simple, in);
  } else if (type.kind == RecordType::Kind::kMap) {
    PrintMapWritable(type, in, table_size);
  } else {
    Print(type, in);
  }
}

ObjectPrinter::HashCode ObjectPrinter::Print(const RecordType& type, Input& in) {
  using enum RecordType::Kind;
  uint32_t table_size = kFirstTableSize;
  switch (type.kind) {
    case kUnknown:
      throw UndecodableError(fmt::format("objects that hold a {}", type.class_name));
    case kSimple:
      return PrintSimple(type.simple, in);
    case kMap:
    case kSortedMap:
      return PrintMapWritable(type, in, table_size);
    case kTypedBytes: {
      const std::string_view bytes = in.Take(in.U32());
      Input typed(bytes);
      PrintTypedBytes(typed);
      return needs_hash_ ? HashOfBytes(bytes) : 0;
    }
    case kObject:
      PrintObjectWritable(in);
      break;
    case kPrimitiveArray:
      PrintPrimitiveArray(in);
      break;
    case kEnumSet:
      PrintEnumSet(in);
      break;
    case kTuple:
      PrintTuple(in);
      break;
    case kArray:
      PrintArray(*type.element, in);
      break;
    case kTwoDArray:
      PrintTwoDArray(*type.element, in);
      break;
  }
  return 0;
}

ObjectPrinter::HashCode ObjectPrinter::PrintSimple(const Writable& type, Input& in) {
  using enum Writable::Kind;
  if (type.IsByteString()) {
    const std::string_view bytes = type.ReadPayload(in);
    if (type.kind() == kText) {
      PrintString(bytes);
    } else if (type.kind() == kUtf8) {
      PrintString(FromModifiedUtf8(bytes));
    } else {
      PrintHex(bytes, true);
    }
    return needs_hash_ ? HashOfBytes(bytes) : 0;
  }
  if (type.kind() == kNull) {
    PrintWord("(null)", "null");
    return 0;
  }
  if (type.kind() == kDigest) {
    const std::string_view digest = in.Take(type.width());
    PrintHex(digest, false);
    return LoadU32(digest.data());
  }
  const int64_t number = type.ReadInteger(in);
  if (type.kind() == kBoolean) {
    out_.append(number != 0 ? "true" : "false");
    return number != 0 ? 0 : 1;
  }
  type.kind() == kFloat ? PrintFloat(number, type.width()) : AppendInteger(out_, number);
  return static_cast<HashCode>(number);
}

ObjectPrinter::HashCode ObjectPrinter::PrintMapWritable(const RecordType& type, Input& in,
                                                        uint32_t& table_size) {
  MapClasses classes(types_, in);
  const bool is_sorted = type.kind == RecordType::Kind::kSortedMap;
  HashCode hash = is_sorted ? 0 : 1;
  HashCode key_hash = 0;
  PrintMap(
      ReadCount(in), [&] { return MapEntry{key_hash = Print(classes.ReadNext(in), in)}; },
      [&] { hash += key_hash ^ Print(classes.ReadNext(in), in); },
      [&](std::vector<MapEntry>& entries) {
        if (!is_sorted) SortAsHashMap(entries, table_size);
      });
  return hash;
}

void ObjectPrinter::PrintArray(const RecordType& element, Input& in) {
  if (!IsJson()) {
    out_.append("ArrayWritable [valueClass=class ").append(element.class_name).append(", values=");
  }
  PrintCounted(ReadCount(in), [&] { Print(element, in); });
  PrintWord("]", "");
}

void ObjectPrinter::PrintTwoDArray(const RecordType& element, Input& in) {
  const uint32_t rows = ReadCount(in);
  Input lengths(in.Take(size_t{4} * rows));
  PrintCounted(rows, [&] {
    const uint32_t count = lengths.U32();
    in.Require(count);
    PrintCounted(count, [&] { Print(element, in); });
  });
}

void ObjectPrinter::PrintTuple(Input& in) {
  constexpr uint32_t kBitsInWord = 64;
  const uint32_t count = in.Size();
  in.Require(count);
  const auto first_bits = static_cast<uint64_t>(in.VLong());
  const std::string_view later_bits =
      in.Take(count > kBitsInWord ? (count - kBitsInWord + 7) / 8 : 0);
  std::vector<std::string_view> classes;
  while (classes.size() < count) classes.push_back(in.String());
  out_.push_back('[');
  for (uint32_t i = 0; i < count; ++i) {
    if (i > 0) out_.push_back(',');
    const uint64_t bits = i < kBitsInWord
                              ? first_bits >> i
                              : static_cast<uint8_t>(later_bits[(i - kBitsInWord) / 8]) >> i % 8;
    if ((bits & 1) == 0) {
      PrintWord("", "null");
    } else {
      Nested([&] { Print(types_.Of(classes[i]), in); });
    }
  }
  out_.push_back(']');
}

}  // namespace seqfs
