#pragma once

#include <memory>

#include "container/parts/survey.h"
#include "container/snapshot/snapshot.h"

namespace seqfs {

// Makes a catalog, in temporary files, in which every record has the name that its key asks for.
//
// `cached` is an earlier result of this function, or null. It never changes the result, but the
// records whose locations it has are not read again. Damage to it throws TableDamageError.
std::shared_ptr<Snapshot> ScanIntoCatalog(const ContainerFiles& files, const Survey& survey,
                                          const Snapshot* cached = nullptr);

}  // namespace seqfs
