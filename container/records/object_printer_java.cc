// The part of ObjectPrinter for classes that hold Java's own values.

#include <algorithm>
#include <array>

#include "container/base/fail.h"
#include "container/records/java_text.h"
#include "container/records/object_printer.h"

namespace seqfs {
namespace {

struct Primitive {
  std::string_view name;
  char letter;  // In the name of an array's class.
  size_t width;
};

constexpr std::array<Primitive, 9> kPrimitives{{{"boolean", 'Z', 1},
                                                {"byte", 'B', 1},
                                                {"char", 'C', 2},
                                                {"short", 'S', 2},
                                                {"int", 'I', 4},
                                                {"long", 'J', 8},
                                                {"float", 'F', 4},
                                                {"double", 'D', 8},
                                                {"void", 'V', 0}}};

// Null for any other name.
const Primitive* FindPrimitive(std::string_view name) {
  const auto found = std::ranges::find(kPrimitives, name, &Primitive::name);
  return found != kPrimitives.end() ? &*found : nullptr;
}

std::string_view ReadShortString(Input& in) { return in.Take(in.BigEndian(2)); }

// The first byte of typed bytes. The codes from 1 to 6 are primitive types.
enum TypeCode : uint8_t {
  kTypedBytes,
  kTypedFloat = 5,
  kTypedDouble,
  kTypedString,
  kTypedVector,
  kTypedList,
  kTypedMap,
  kFirstCustomCode = 50,
  kLastCustomCode = 200,
  kEndOfList = 255
};

// Hadoop reads a map of typed bytes into a TreeMap. `key` is whole, with its code.
std::string SortKeyOfTypedBytes(std::string_view key) {
  const auto code = static_cast<uint8_t>(key[0]);
  if (code == kTypedString) return key[0] + Utf16SortKey(key.substr(5));
  if (code >= kTypedVector && code < kFirstCustomCode) return {};
  if (code == kTypedBytes || code >= kFirstCustomCode)
    return '\0' + std::string(key.substr(std::min<size_t>(5, key.size())));
  std::string number(key);
  const bool is_negative_float = code >= kTypedFloat && (number[1] & 0x80) != 0;
  for (size_t i = 1; i < number.size(); ++i) {
    number[i] = static_cast<char>(is_negative_float ? ~number[i]
                                  : i == 1          ? number[i] ^ 0x80
                                                    : number[i]);
  }
  return number;
}

// As Class.toString.
std::string DescribeClass(const std::string& name) {
  if (FindPrimitive(name) != nullptr) return name;
  const bool is_interface =
      name == "org.apache.hadoop.io.Writable" || name == "org.apache.hadoop.io.WritableComparable";
  std::string text = is_interface ? "interface " : "class ";
  AppendRepairedUtf8(text, name);
  return text;
}

}  // namespace

bool ObjectPrinter::PrintPrimitive(std::string_view name, Input& in) {
  const Primitive* primitive = FindPrimitive(name);
  if (primitive == nullptr) return false;
  const uint64_t bits = in.BigEndian(primitive->width);
  const size_t unused = 64 - 8 * primitive->width;
  switch (primitive->letter) {
    case 'V':
      out_.append("null");
      break;
    case 'Z':
      out_.append(bits != 0 ? "true" : "false");
      break;
    case 'C':
      PrintString(FromJavaChar(bits));
      break;
    case 'F':
    case 'D':
      PrintFloat(static_cast<int64_t>(bits), primitive->width);
      break;
    default:
      AppendInteger(out_, static_cast<int64_t>(bits << unused) >> unused);
  }
  return true;
}

std::string ObjectPrinter::PrintPrimitiveArray(Input& in) {
  const Primitive* element = FindPrimitive(ReadShortString(in));
  if (element == nullptr || element->width == 0) FailDamaged("an array of no primitive type");
  PrintCounted(ReadCount(in), [&] { PrintPrimitive(element->name, in); });
  return {'[', element->letter};
}

std::string ObjectPrinter::PrintInstance(Input& in) {
  std::string declared(ReadShortString(in));
  if (PrintPrimitive(declared, in)) return declared;
  if (declared == "org.apache.hadoop.io.ArrayPrimitiveWritable$Internal")
    return PrintPrimitiveArray(in);
  if (declared.starts_with('[')) {
    PrintCounted(ReadCount(in), [&] { PrintInstance(in); });
    return declared;
  }
  // A protocol buffer need not even hold a string.
  if (declared != "java.lang.String" &&
      (in.remaining() < 2 || Input(in.Peek(2)).BigEndian(2) > in.remaining() - 2)) {
    throw UndecodableError("objects that hold a " + declared);
  }
  // What follows is a string, the name of an enumeration's constant, or that of a Writable's class.
  const std::string_view text = ReadShortString(in);
  if (text == "org.apache.hadoop.io.ObjectWritable$NullInstance" &&
      declared != "java.lang.String") {
    out_.append("null");
    return std::string(ReadShortString(in));
  }
  const bool is_constant = !text.contains('.') && text != declared &&
                           !declared.starts_with("org.apache.hadoop.io.Writable");
  if (declared == "java.lang.String" || is_constant) {
    PrintString(FromModifiedUtf8(text));
  } else {
    Nested([&] { Print(types_.Of(text), in); });
  }
  return declared;
}

void ObjectPrinter::PrintObjectWritable(Input& in) {
  const size_t start = out_.size();
  const std::string declared = PrintInstance(in);
  if (!IsJson())
    out_.insert(start, "OW[class=" + DescribeClass(declared) + ",value=").push_back(']');
}

void ObjectPrinter::PrintEnumSet(Input& in) {
  if (in.Peek(4).starts_with("\xff\xff\xff\xff")) {
    in.Skip(4);
    if (!in.AtEnd()) in.Skip(in.U32());  // The name of the enumeration.
    return PrintWord("(null)", "null");
  }
  const uint32_t count = ReadCount(in);
  if (count == 0) in.Skip(in.U32());  // The name of the enumeration.
  PrintCounted(count, [&] { PrintInstance(in); });
}

void ObjectPrinter::PrintTypedBytes(Input& in) {
  constexpr std::array<std::string_view, 6> kByCode{"byte", "boolean", "int",
                                                    "long", "float",   "double"};
  const auto member = [&] { PrintTypedBytes(in); };
  const auto key = [&] {
    const std::string_view ahead = in.Peek(1);
    PrintTypedBytes(in);
    return MapEntry{.sort_key =
                        SortKeyOfTypedBytes(ahead.substr(0, ahead.size() - in.remaining()))};
  };
  const uint8_t code = in.Byte();
  if (code == kTypedBytes || (code >= kFirstCustomCode && code <= kLastCustomCode)) {
    PrintHex(in.Take(in.U32()), false);
  } else if (code < kTypedString) {
    PrintPrimitive(kByCode[code - 1], in);
  } else if (code == kTypedString) {
    PrintString(in.Take(in.U32()));
  } else if (code == kTypedVector) {
    PrintCounted(ReadCount(in), member);
  } else if (code == kTypedList) {
    PrintList([&] { return !in.Peek(1).starts_with(static_cast<char>(kEndOfList)); }, member);
    in.Skip(1);
  } else if (code == kTypedMap) {
    PrintMap(ReadCount(in), key, member, [](std::vector<MapEntry>& entries) {
      std::ranges::stable_sort(entries, {}, &MapEntry::sort_key);
    });
  } else if (code == kEndOfList) {
    out_.append("null");
  } else {
    FailDamaged("typed bytes with the unknown code {}", code);
  }
}

}  // namespace seqfs
