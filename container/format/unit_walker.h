#pragma once

// Walking through the units of a SequenceFile, and past its damage.

#include <optional>
#include <string>
#include <vector>

#include "container/format/unit.h"

namespace seqfs {

// Bytes from which no record could be read.
struct Gap {
  // The cause when files were joined, as by `cat`. Manifests store it, so it never changes.
  static constexpr std::string_view kSecondHeader = "the header of another SequenceFile is there";

  Span span;
  std::string cause;

  [[nodiscard]] bool StartsAnotherFile() const { return cause == kSecondHeader; }
  // For users. A gap that is `torn` has no record after it.
  [[nodiscard]] std::string Describe(std::string_view path, bool is_torn) const;

  static void Fields(auto& self, auto& archive) { archive(self.span, self.cause); }
};

struct WalkedRange {
  Span span;
  std::vector<Gap> gaps;
  bool has_doubled_sync = false;  // At which Hadoop stops reading.
};

// Gets each unit whose framing and keys are sound.
class UnitSink {
 public:
  enum class Outcome {
    kTaken,
    kTakenDamaged,  // Some value could not be read.
    kDeclined,      // The walk ends before this unit.
  };

  virtual ~UnitSink() = default;
  // It may read the values from `in`, and leave that anywhere.
  virtual Outcome Take(const Unit& unit, Input& in) = 0;
  // Takes back the last unit, which has turned out to be the start of a gap.
  virtual void DropLast() = 0;
};

// Reads `range`, which starts at a record or a sync entry, up to the first sync entry at or after
// `stop`. After damage it resumes at the next sync entry.
WalkedRange WalkUnits(const Format& format, const File& file, Span range, uint64_t stop,
                      UnitSink& sink);

// The first sync entry that starts in [from, limit). It may lie inside a value.
std::optional<uint64_t> FindSyncEntry(const Format& format, const File& file, uint64_t from,
                                      uint64_t limit, uint64_t file_size);

}  // namespace seqfs
