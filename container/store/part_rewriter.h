#pragma once

#include <optional>
#include <vector>

#include "container/stage/stage.h"
#include "container/store/plan.h"

namespace seqfs {

// The staged parts that carry out a plan.
struct RewrittenParts {
  struct Replacement {
    const PartInfo* old;
    PartInfo staged;
    bool appends;  // The staged file holds only what follows the old one.
  };

  std::vector<PartInfo> added;  // They get new names.
  std::vector<Replacement> replacements;
};

// Copies the live records of the plan's sources to new parts of `stage`, and gives them their rows.
// Empty if a part cannot be appended to after all.
std::optional<RewrittenParts> RewriteParts(const Snapshot& staged, const Plan& plan, Stage& stage);

}  // namespace seqfs
