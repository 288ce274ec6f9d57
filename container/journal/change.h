#pragma once

#include <string_view>

#include "container/base/attributes.h"

namespace seqfs {

// Each file of a journal calls a user's file by a serial number, given when it first mentions it. 0
// stands for none, or for a file that has lost its last name.
using Serial = uint64_t;
constexpr Serial kRootSerial = 1;

// One journal record. The views borrow from the caller, or from the record.
struct Change {
  enum class Kind : uint8_t {
    kMark,    // Changes nothing. It follows a sync, or with a run's id as `data` starts that run.
    kBind,    // Gives the serial `subject` to the file at `parent` and `name`.
    kCreate,  // `data` is a symbolic link's target.
    kSet,
    kWrite,
    kLink,
    kRemove,
    kRename,    // `replaced` is the file that had the new name.
    kContinue,  // Changes nothing. The later changes are in the file with the id `successor`.
  };

  Kind kind = Kind::kMark;
  Serial subject = 0;
  Serial replaced = 0;
  Serial parent = 0;
  std::string_view name{};
  Serial new_parent = 0;
  std::string_view new_name{};
  Attributes attributes{};
  bool inherits_access = false;
  uint64_t offset = 0;
  Time time{};
  uint64_t successor = 0;
  std::string_view data{};  // Fills the rest of the record.

  static void Fields(auto& self, auto& archive) {
    archive(self.kind, self.subject);
    switch (self.kind) {
      case Kind::kMark:
        return;
      case Kind::kBind:
        return archive(self.parent, self.name);
      case Kind::kCreate:
        return archive(self.parent, self.name, self.attributes, self.time);
      case Kind::kSet:
        return archive(self.attributes, self.inherits_access);
      case Kind::kWrite:
        return archive(self.offset, self.time);
      case Kind::kLink:
      case Kind::kRemove:
        return archive(self.parent, self.name, self.time);
      case Kind::kRename:
        return archive(self.replaced, self.parent, self.name, self.new_parent, self.new_name,
                       self.time);
      case Kind::kContinue:
        return archive(self.successor);
    }
  }
};

// What each record says about those before it, for when they are damaged.
struct Lookback {
  uint64_t synced_records = 0;
  Serial previous_subject = 0;
  Serial previous_replaced = 0;

  static void Fields(auto& self, auto& archive) {
    archive(self.synced_records, self.previous_subject, self.previous_replaced);
  }
};

}  // namespace seqfs
