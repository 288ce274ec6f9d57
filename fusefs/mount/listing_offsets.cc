#include "fusefs/mount/listing_offsets.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <random>

#include "fusefs/support/fail.h"

namespace seqfs {
namespace {

constexpr size_t kNamesPerGeneration = 28'000;

}  // namespace

ListingOffsets::ListingOffsets() : seed_(std::random_device()()) {}

off_t ListingOffsets::OffsetAfter(std::string_view name) const {
  const uint64_t hash = XXH3_64bits_withSeed(name.data(), name.size(), seed_);
  return static_cast<off_t>(hash >> 2) + kAfterDotDot + 1;
}

off_t ListingOffsets::Remember(Recent& recent, std::string_view name) {
  const off_t offset = OffsetAfter(name);
  const std::lock_guard lock(mutex_);
  if (recent.newer.starts.size() == kNamesPerGeneration) {
    recent.older = std::exchange(recent.newer, {});
  }
  if (recent.newer.starts.try_emplace(offset, recent.newer.names.size()).second) {
    recent.newer.names.append(name).push_back('\0');
  }
  return offset;
}

std::string ListingOffsets::NameBefore(Container& container, NodeId directory, off_t offset) {
  if (offset <= kAfterDotDot) return {};
  {
    const std::lock_guard lock(mutex_);
    for (const Generation* known :
         {&listed_.newer, &listed_.older, &removed_.newer, &removed_.older}) {
      const auto found = known->starts.find(offset);
      if (found != known->starts.end()) return &known->names[found->second];
    }
  }
  std::string name;
  container.List(directory, {}, [&](const Listed& listed) {
    if (OffsetAfter(listed.name) == offset) name = listed.name;
    return name.empty();
  });
  if (name.empty()) Fail(ESTALE, "a listing cannot go on from a name that was removed long ago");
  return name;
}

}  // namespace seqfs
