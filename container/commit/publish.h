#pragma once

#include <memory>

#include "container/commit/intent.h"
#include "container/snapshot/snapshot.h"

namespace seqfs {

struct Publication {
  std::shared_ptr<Snapshot> snapshot;  // Valid once the intent has been carried out.
  Intent intent;
};

// Stages all that is needed for Hadoop to see exactly the files of `staged`, and drafts the intent.
// Throws if a part has changed since `staged` was read. Nothing that Hadoop sees changes.
// `keep` is what must survive if staging has to start again.
Publication PreparePublication(const Snapshot& staged, const std::vector<const Manifest*>& keep);

// Saves a range of a part in the hidden folder, for good. Returns where.
std::string KeepOriginal(const Layout& layout, const std::string& path, uint64_t from);

}  // namespace seqfs
