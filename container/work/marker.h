#pragma once

// The commit marker: a visible text file in a folder of parts, on which a job fails. It is there
// while the parts are not the state that a job should read. The other shapes have none, and these
// calls do nothing for them.

#include "container/parts/layout.h"

namespace seqfs {

constexpr std::string_view kMarkerDraftName = "marker.new";

// Writes it under a hidden name, so that raising it takes one call and no space.
void DraftMarker(const Layout& layout, bool durable);
// Needs the draft.
void RaiseMarker(const Layout& layout);
// Durable.
void LowerMarker(const Layout& layout);

}  // namespace seqfs
