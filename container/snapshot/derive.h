#pragma once

#include <memory>

#include "container/parts/survey.h"
#include "container/snapshot/snapshot.h"

namespace seqfs {

// How much of an earlier catalog carries over.
enum class Reuse {
  kLocations,  // It is only a cache: the result is that of a full scan.
  kAll,        // Names and attributes stay, for the records that are still there.
  kSalvage,    // The same for its sound pages; the parts are scanned for the rest.
};

// The manifest for parts that have not been scanned.
Manifest ManifestOf(const Survey& survey);

// Makes a catalog, in temporary files, for the parts that are on disk. Only what `earlier`, which
// may be null, does not describe is scanned. The survey may end in staged parts that `earlier` does
// not have. If the parts have nothing in common with it, none of its names, nor its lineage, is
// kept.
std::shared_ptr<Snapshot> Derive(const ContainerFiles& files, const Survey& survey,
                                 const Snapshot* earlier, Reuse reuse);

}  // namespace seqfs
