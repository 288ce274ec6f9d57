#pragma once

#include <vector>

#include "container/snapshot/part_rows.h"

namespace seqfs {

// Which parts a commit rewrites, so that Hadoop sees the live records and no others.
struct Plan {
  struct Rewrite {
    enum class Kind {
      kMerge,    // The records go into new parts with new names.
      kReplace,  // They go into a part that takes `target`'s name.
      kAppend,   // They go after those of `target`.
      kAdopt,    // A staged part takes `target`'s name as it is.
    };

    Kind kind;
    const PartInfo* target = nullptr;
  };

  [[nodiscard]] PartIds SourceIds() const;

  std::vector<Rewrite> rewrites;
  // The parts whose records move, each with its rewrite. A part that is not here stays, or if it is
  // staged only gets a name. In a partitioned folder, a staged record goes to the rewrite with
  // the number of its partition, whatever this says.
  absl::flat_hash_map<uint64_t, size_t> sources;
};

// With `compacts`, a folder's small parts are merged too. Otherwise a visible part stays as it is
// unless it holds a dead record.
Plan PlanCommit(const Snapshot& staged, bool may_append, bool compacts);

// The visible parts that a compaction merges.
std::vector<const PartInfo*> PartsToCompact(const Manifest& manifest);
// Their number if it is enough to suggest a compaction, or else 0.
size_t CountPartsWorthCompacting(const Manifest& manifest);

}  // namespace seqfs
