#pragma once

// Finds the intent that a writer has left, and decides whether it may be carried out.

#include "container/store/intent.h"

namespace seqfs {

struct FoundIntent {
  enum class Standing {
    kInForce,   // Every step is done, or finds what it expects.
    kLeftover,  // The manifest is neither the one that it builds on nor the one that it installs.
    kBlocked,   // It is damaged, or a step finds something else.
  };

  Standing standing = Standing::kInForce;
  std::string path{};
  Intent intent{};      // If it is in force; with the steps that are done marked so.
  std::string cause{};  // If it is blocked.
};

// Changes nothing, and may run beside the writer that is carrying the intent out.
std::optional<FoundIntent> FindIntent(const Layout& layout);

// Format 1 has neither lineage nor fingerprints, so they are worked out from the manifest that the
// intent installs. Empty for a leftover. Throws DamageError if it is blocked.
std::optional<Intent> UpgradeIntent(const Layout& layout, std::string_view format_1_body);

// Throws DamageError unless a step may touch that path. A container may come from anyone, and so
// may its intent.
void RequireInside(const Layout& layout, std::string_view intent_path);

// Empty if there is none at `path`, or none that can be read.
std::optional<Manifest> ManifestIfSound(Storage& storage, const std::string& path);

}  // namespace seqfs
