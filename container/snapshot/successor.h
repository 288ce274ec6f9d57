#pragma once

#include <absl/functional/function_ref.h>

#include <memory>

#include "container/snapshot/catalog_builder.h"

namespace seqfs {

// Reconciling and salvaging both make a successor to an earlier snapshot: one that continues its
// ids and keeps its names. These are the steps that they share.

// Keeps the parts that `earlier` still describes, and its staged parts. Other parts get new ids.
ScanPlan PlanSuccessor(const ContainerFiles& files, const Survey& survey, const Manifest& earlier);

// Adds the earlier names and attributes of all that still exists. `open_rows` is called twice, and
// gives the rows of the earlier catalog.
void CarryOverNames(absl::FunctionRef<std::unique_ptr<Cursor>()> open_rows,
                    CatalogBuilder& builder);

// Whether the parts of `successor`, which `builder` has finished, have nothing to do with the
// earlier ones: none is kept, and no record has the name of an earlier file.
bool IsUnrelated(const Snapshot& successor, const CatalogBuilder& builder, const Manifest& earlier);

// Scans the parts into a catalog that has none of the earlier names.
std::shared_ptr<Snapshot> StartAfresh(const ContainerFiles& files, const ScanPlan& plan);

}  // namespace seqfs
