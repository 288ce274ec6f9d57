#pragma once

#include <vector>

#include "container/snapshot/snapshot.h"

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

  std::vector<Rewrite> rewrites;
  // The parts whose records move, each with its rewrite. A part that is not here stays, or if it is
  // staged only gets a name.
  absl::flat_hash_map<uint64_t, size_t> sources;
  // Staged records go to the rewrite with the number of their partition, whatever `sources` says.
  bool routes_by_partition = false;
};

Plan PlanCommit(const Snapshot& staged, bool may_append);

// The rows of the records in the given parts.
void ForEachRowOf(const Snapshot& snapshot, const absl::flat_hash_map<uint64_t, size_t>& parts,
                  absl::FunctionRef<void(std::string_view key, Entry& entry)> visit);

}  // namespace seqfs
