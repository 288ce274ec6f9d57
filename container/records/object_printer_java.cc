// The part of ObjectPrinter for classes that hold Java's own values.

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

// Empty if `name` is not that of a primitive type.
std::optional<ObjectPrinter::HashCode> ObjectPrinter::PrintPrimitive(std::string_view name,
                                                                     Input& in) {
  const Primitive* primitive = FindPrimitive(name);
  if (primitive == nullptr) return std::nullopt;
  const uint64_t bits = in.BigEndian(primitive->width);
  switch (primitive->letter) {
    case 'V':
      out_.append("null");
      return 0;
    case 'Z':
      out_.append(bits != 0 ? "true" : "false");
      return bits != 0 ? 1231 : 1237;
    case 'C':
      return PrintString(FromJavaChar(bits));
    default:
      break;
  }
  const size_t unused = 64 - 8 * primitive->width;
  const int64_t number = static_cast<int64_t>(bits << unused) >> unused;
  if (primitive->letter == 'F' || primitive->letter == 'D') {
    PrintFloat(number, primitive->width);
  } else {
    AppendInteger(out_, number);
  }
  return static_cast<HashCode>(unused == 0 ? bits ^ bits >> 32 : number);
}

std::string ObjectPrinter::PrintPrimitiveArray(Input& in) {
  const Primitive* element = FindPrimitive(ReadShortString(in));
  if (element == nullptr || element->width == 0) FailDamaged("an array of no primitive type");
  PrintCounted(ReadCount(in), [&] { return PrintPrimitive(element->name, in).value_or(0); });
  return {'[', element->letter};
}

std::string ObjectPrinter::PrintInstance(Input& in) {
  std::string declared(ReadShortString(in));
  if (PrintPrimitive(declared, in)) return declared;
  if (declared == "org.apache.hadoop.io.ArrayPrimitiveWritable$Internal")
    return PrintPrimitiveArray(in);
  if (declared.starts_with('[')) {
    PrintCounted(ReadCount(in), [&] {
      PrintInstance(in);
      return HashCode{};
    });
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
    Nested([&] { return Print(types_.Of(text), in); });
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
    return PrintWord("(null)", "null");
  }
  const uint32_t count = ReadCount(in);
  if (count == 0) in.Skip(in.U32());  // The name of the enumeration.
  PrintCounted(count, [&] {
    PrintInstance(in);
    return HashCode{};
  });
}

ObjectPrinter::HashCode ObjectPrinter::PrintTypedBytes(Input& in) {
  enum Code : uint8_t {
    kBytes,
    kString = 7,
    kVector,
    kList,
    kMap,
    kFirstCustom = 50,
    kLastCustom = 200,
    kEnd = 255
  };
  constexpr std::array<std::string_view, 6> kByCode{"byte", "boolean", "int",
                                                    "long", "float",   "double"};
  const auto member = [&] { return PrintTypedBytes(in); };
  const uint8_t code = in.Byte();
  if (code == kBytes || (code >= kFirstCustom && code <= kLastCustom)) {
    const std::string_view bytes = in.Take(in.U32());
    PrintHex(bytes, false);
    return needs_hash_ ? HashOfBytes(bytes) : 0;
  }
  if (code < kString) return PrintPrimitive(kByCode[code - 1], in).value_or(0);
  switch (code) {
    case kString:
      return PrintString(in.Take(in.U32()));
    case kVector:
      return PrintCounted(ReadCount(in), member);
    case kList: {
      const HashCode hash =
          PrintList([&] { return !in.Peek(1).starts_with(static_cast<char>(kEnd)); }, member);
      in.Skip(1);
      return hash;
    }
    case kMap: {
      uint32_t table_size = HashMapOrder::kFirstTableSize;
      return PrintMap(ReadCount(in), member, &table_size);
    }
    case kEnd:
      out_.append("null");
      return 0;
    default:
      FailDamaged("typed bytes with the unknown code {}", code);
  }
}

}  // namespace seqfs
