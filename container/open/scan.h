#pragma once

// The names of parts that no catalog of ours describes.

#include <memory>

#include "container/open/loader.h"
#include "container/parts/survey.h"
#include "container/snapshot/snapshot.h"

namespace seqfs {

// Derives a snapshot from `earlier`, which may be null, and from what is cached. An entry in the
// cache is replaced if it is found to be damaged. `salt` stands for `earlier`.
std::shared_ptr<Snapshot> Scan(const ContainerFiles& files, const Survey& survey,
                               const Snapshot* earlier, uint64_t salt, const LoadOptions& options);

// A snapshot of the same parts that relies on neither their indexes nor the scan cache nor, with
// `salvage`, the soundness of the catalog.
std::shared_ptr<Snapshot> Rescan(const Snapshot& snapshot, const OpenOptions& options,
                                 bool salvage);

}  // namespace seqfs
