#pragma once

// Reads the manifest and the journal, and decides whether they belong together.

#include <memory>
#include <optional>

#include "container/journal/journal_chain.h"
#include "container/open/findings.h"
#include "container/parts/layout.h"

namespace seqfs {

struct HiddenFiles {
  // The manifest of the newest state; null if there is none.
  [[nodiscard]] const Manifest* Newest() const {
    return journal ? &journal->manifest() : committed ? &*committed : nullptr;
  }

  std::optional<Manifest> committed;
  std::unique_ptr<JournalChain> journal;  // At its start. Null unless it builds on `committed`.
};

// Says what to do about a hidden folder that was not shared along with its container.
void RequireReadableHiddenFolder(const Layout& layout);

HiddenFiles ReadHiddenFiles(const Layout& layout, Findings& findings);

// For a hidden folder that turns out not to describe the parts beside it. `container` is the one
// that they name, or 0.
void DisownHiddenFiles(const Layout& layout, uint64_t container, HiddenFiles& hidden,
                       Findings& findings);

}  // namespace seqfs
