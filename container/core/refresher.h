#pragma once

#include <memory>
#include <optional>
#include <string>

#include "container/core/tree_reader.h"
#include "container/open/recovery.h"

namespace seqfs {

// Moves a tree that has no changes of its own to the container's newest commit. The nodes of files
// that are still the same stay valid. Its calls need the base lock.
class Refresher {
 public:
  enum class Cause {
    kAsked,
    kFailedRead,  // A part that the tree stands on may have been retired.
  };

  // `location` is as the user gave it. `shows_journal` is true if one has been replayed.
  Refresher(std::string location, Layout layout, LoadOptions options, bool shows_journal,
            TreeReader& reader, Condition& condition);

  // Empty if there was nothing to move to. Throws if the newest state is not sound.
  std::optional<NodeChanges> Refresh(Cause cause);
  [[nodiscard]] bool shows_journal() const { return shows_journal_; }

 private:
  [[nodiscard]] Layout FindContainer() const;
  [[nodiscard]] bool IsStillUncommitted(const Layout& layout) const;
  Recovered Load(const Layout& layout, LoadOptions options);
  NodeChanges MoveTo(Recovered newest);

  const std::string location_;
  const LoadOptions options_;
  TreeReader& reader_;
  Condition& condition_;
  Layout layout_;
  bool shows_journal_;
  std::optional<uint64_t> stamp_;  // Of the files that the last refresh has found.
};

}  // namespace seqfs
