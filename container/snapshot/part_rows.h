#pragma once

#include <absl/container/flat_hash_set.h>

#include "container/snapshot/snapshot.h"

namespace seqfs {

using PartIds = absl::flat_hash_set<uint64_t>;

// Visits the rows of the live records in the given parts. Throws DamageError at the end if they are
// not as many as the manifest counts, since the parts must then not be given up.
void ForEachRowOf(const Snapshot& snapshot, const PartIds& parts,
                  absl::FunctionRef<void(std::string_view key, Entry& entry)> visit);

}  // namespace seqfs
