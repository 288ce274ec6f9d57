#include "container/records/record_type.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <array>

#include "container/base/fail.h"
#include "container/records.h"

namespace seqfs {
namespace {

using TypeKind = RecordType::Kind;

constexpr std::array<std::pair<std::string_view, TypeKind>, 10> kCompoundClasses{{
    {"org.apache.hadoop.io.MapWritable", TypeKind::kMap},
    {"org.apache.hadoop.io.SortedMapWritable", TypeKind::kSortedMap},
    {"org.apache.hadoop.io.ObjectWritable", TypeKind::kObject},
    {"org.apache.hadoop.io.ArrayPrimitiveWritable", TypeKind::kPrimitiveArray},
    {"org.apache.hadoop.io.EnumSetWritable", TypeKind::kEnumSet},
    {"org.apache.hadoop.mapreduce.lib.join.TupleWritable", TypeKind::kTuple},
    {"org.apache.hadoop.mapred.join.TupleWritable", TypeKind::kTuple},
    {"org.apache.hadoop.typedbytes.TypedBytesWritable", TypeKind::kTypedBytes},
    {"org.apache.hadoop.io.ArrayWritable", TypeKind::kArray},
    {"org.apache.hadoop.io.TwoDArrayWritable", TypeKind::kTwoDArray},
}};

TypeKind CompoundKindOf(std::string_view class_name) {
  for (const auto& [name, kind] : kCompoundClasses) {
    if (name == class_name) return kind;
  }
  return TypeKind::kUnknown;
}

bool HasElement(TypeKind kind) { return kind == TypeKind::kArray || kind == TypeKind::kTwoDArray; }

}  // namespace

std::string FullClassName(std::string_view name) {
  constexpr std::string_view kPackage = "org.apache.hadoop.io.";
  // All classes of that package are known, so any other name in it is a slip.
  if (name.contains('.') && name.substr(0, name.rfind('.') + 1) != kPackage)
    return std::string(name);
  std::vector<std::string_view> known = SimpleClassNames();
  for (const auto& compound : kCompoundClasses) known.push_back(compound.first);
  const std::string ending = fmt::format(".{}", name.substr(name.rfind('.') + 1));
  for (const std::string_view candidate : known) {
    std::string full(candidate);
    if (absl::EndsWithIgnoreCase(full, ending) ||
        absl::EndsWithIgnoreCase(full, ending + "Writable")) {
      return full;
    }
  }
  Fail(EINVAL,
       "unknown class '{}'; name one of Hadoop's, such as Text, IntWritable or BytesWritable, or "
       "one of your own with its package",
       name);
}

void CheckType(std::string_view type) { RecordType::Parse(type); }

RecordType RecordType::OfClass(std::string_view class_name) {
  RecordType type{std::string(class_name)};
  type.kind =
      type.simple.kind() != Writable::Kind::kUnknown ? Kind::kSimple : CompoundKindOf(class_name);
  if (HasElement(type.kind)) type.kind = Kind::kUnknown;
  return type;
}

RecordType RecordType::Parse(std::string_view type) {
  constexpr ptrdiff_t kMostArrays = 16;
  if (std::ranges::count(type, ':') > kMostArrays) Fail(EINVAL, "{}: too many arrays", type);
  const size_t colon = type.find(':');
  RecordType parsed = OfClass(FullClassName(type.substr(0, colon)));
  if (const Kind kind = CompoundKindOf(parsed.class_name); HasElement(kind)) {
    if (colon == std::string_view::npos) {
      Fail(EINVAL, "{0}: add the class of its elements, as in {0}:Text", type);
    }
    parsed.kind = kind;
    parsed.element = std::make_shared<RecordType>(Parse(type.substr(colon + 1)));
  } else if (colon != std::string_view::npos) {
    Fail(EINVAL, "{}: only ArrayWritable and TwoDArrayWritable take a class of elements", type);
  }
  if (parsed.kind == Kind::kUnknown) Fail(EINVAL, "{}: seqfs cannot decode this class", type);
  return parsed;
}

RecordTypes::RecordTypes(const std::map<std::string, std::string>& described) {
  for (const auto& [name, type] : described) {
    RecordType parsed = RecordType::Parse(type);
    described_.emplace(name, parsed);
    if (!name.contains('.')) described_.emplace("org.apache.hadoop.io." + name, std::move(parsed));
  }
}

RecordType RecordTypes::Of(std::string_view class_name) const {
  const auto found = described_.find(class_name);
  return found != described_.end() ? found->second : RecordType::OfClass(class_name);
}

}  // namespace seqfs
