#pragma once

#include <memory>

#include "container/parts/survey.h"
#include "container/snapshot/snapshot.h"

namespace seqfs {

// Brings an earlier catalog up to date with the parts that are on disk now, in temporary files.
// Records that are still there keep their names and attributes, and only what `earlier` does not
// describe is scanned. The survey may end in staged parts that `earlier` does not have.
//
// If the parts have nothing in common with `earlier`, neither its names nor its lineage is kept.
// Damage to its catalog throws TableDamageError.
std::shared_ptr<Snapshot> Reconcile(const ContainerFiles& files, const Survey& survey,
                                    const Snapshot& earlier);

}  // namespace seqfs
