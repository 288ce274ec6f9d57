#pragma once

#include <memory>

#include "container/commit/intent.h"
#include "container/snapshot/snapshot.h"

namespace seqfs {

struct PublishOptions {
  uint64_t base_commit = 0;             // That of the manifest on disk; 0 if there is none.
  std::vector<const Manifest*> keep{};  // What must survive if staging has to start again.
  bool compacts = false;
  bool sets_damage_aside = false;  // Files that are too damaged to be parts go to the kept folder.
};

struct Publication {
  std::shared_ptr<Snapshot> snapshot;  // Valid once the intent has been carried out.
  Intent intent;
  std::vector<std::string> notes;  // To log once it has.
  bool removes = false;            // Whether any name or record goes.
};

// Stages all that is needed for Hadoop to see exactly the files of `staged`, and drafts the intent.
// Throws if a part has changed since `staged` was read. Nothing that Hadoop sees changes.
Publication PreparePublication(const Snapshot& staged, const PublishOptions& options);

}  // namespace seqfs
