#pragma once

#include <optional>
#include <string>

#include "container/storage/storage.h"

namespace seqfs {

// Tells a file from any other that may have taken its name: its length, and a hash of its two
// ends. The start of a SequenceFile holds its random marker.
struct Fingerprint {
  static Fingerprint Of(const File& file, Span range);
  // A directory's covers the files in it that are not hidden. Empty if nothing is there.
  static std::optional<Fingerprint> At(Storage& storage, const std::string& path);

  // Whether `file` has the fingerprinted bytes at `offset`, whatever follows them.
  [[nodiscard]] bool IsIn(const File& file, uint64_t offset) const;

  uint64_t length = 0;
  uint64_t hash = 0;

  bool operator==(const Fingerprint&) const = default;
  static void Fields(auto& self, auto& archive) { archive(self.length, self.hash); }
};

}  // namespace seqfs
