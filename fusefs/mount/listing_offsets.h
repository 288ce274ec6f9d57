#pragma once

#include <absl/container/flat_hash_map.h>

#include <mutex>
#include <string>

#include "container/container.h"

namespace seqfs {

// A listing has no handle, and its offsets must stay valid while the directory changes. So an
// offset is a hash of the name that it follows. The name is found again among those listed or
// removed lately, or else by searching the directory. Thread-safe.
class ListingOffsets {
 public:
  static constexpr off_t kAfterDot = 1;
  static constexpr off_t kAfterDotDot = 2;

  ListingOffsets();

  off_t NoteListed(std::string_view name) { return Remember(listed_, name); }
  void NoteRemoved(std::string_view name) { Remember(removed_, name); }
  // Empty for the start.
  std::string NameBefore(Container& container, NodeId directory, off_t offset);

 private:
  // Names back to back, each ending in a NUL.
  struct Generation {
    absl::flat_hash_map<off_t, uint32_t> starts;
    std::string names;
  };
  struct Recent {
    Generation newer;
    Generation older;
  };

  [[nodiscard]] off_t OffsetAfter(std::string_view name) const;
  off_t Remember(Recent& recent, std::string_view name);

  const uint64_t seed_;
  std::mutex mutex_;  // Guards both below.
  Recent listed_;
  Recent removed_;
};

}  // namespace seqfs
