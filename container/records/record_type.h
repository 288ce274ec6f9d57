#pragma once

#include <map>
#include <memory>
#include <string>

#include "container/format/writable.h"

namespace seqfs {

// How the objects of one class are decoded.
struct RecordType {
  enum class Kind {
    kUnknown,
    kSimple,  // `simple` describes it.
    kMap,
    kSortedMap,
    kObject,
    kPrimitiveArray,
    kEnumSet,
    kTuple,
    kTypedBytes,
    kArray,  // This and the next have an `element`.
    kTwoDArray,
  };

  // An array class is unknown by its name alone.
  static RecordType OfClass(std::string_view class_name);
  // `type` is as in PrintOptions. Throws Error(EINVAL) if it is none.
  static RecordType Parse(std::string_view type);

  std::string class_name;
  Kind kind = Kind::kUnknown;
  Writable simple{class_name};
  std::shared_ptr<const RecordType> element{};
};

// The types of classes, among them those that the user has described. Immutable.
class RecordTypes {
 public:
  // `described` is as PrintOptions::types.
  explicit RecordTypes(const std::map<std::string, std::string>& described = {});

  [[nodiscard]] RecordType Of(std::string_view class_name) const;

 private:
  std::map<std::string, RecordType, std::less<>> described_;
};

}  // namespace seqfs
