#pragma once

#include <memory>

#include "container/parts/survey.h"
#include "container/snapshot/snapshot.h"

namespace seqfs {

// Replaces a damaged catalog by one in temporary files. The rows of its sound pages keep their
// names, attributes and checksums. All parts are scanned for the other records, which get the names
// that their keys ask for. The lineage is always kept.
std::shared_ptr<Snapshot> Salvage(const ContainerFiles& files, const Survey& survey,
                                  const Snapshot& damaged);

}  // namespace seqfs
