#pragma once

#include "container/store/intent.h"

namespace seqfs {

// Makes the steps of an intent, each with the fingerprints that its files have now. It takes whole
// paths.
class IntentBuilder {
 public:
  // Sidecars and indexes go first, so that none is ever stale; the manifest comes last.
  enum Phase { kClear, kInstall, kSettle, kPhaseCount };

  explicit IntentBuilder(const Layout& layout) : layout_(layout), phases_(kPhaseCount) {}

  // Each of these also drops the sidecar of `target`.
  void Install(Phase phase, const std::string& staged, const std::string& target);
  void Append(const std::string& staged, const std::string& target, uint64_t offset);
  // Does nothing if `target` is not there.
  void Remove(Phase phase, const std::string& target);
  // For a MapFile whose data other steps change: the old index is gone while they do.
  void ReplaceIndex(const std::string& staged, const std::string& target);
  // Removes `target` into the kept folder. Returns where it will be.
  std::string SetAside(const std::string& target, std::string_view name);

  Intent Finish(uint64_t container, uint64_t base_commit, uint64_t commit) &&;

 private:
  void Add(Phase phase, Intent::Step::Kind kind, const std::string& target,
           const std::string& hidden, std::optional<Fingerprint> before, Fingerprint content = {});

  const Layout& layout_;
  std::vector<std::vector<Intent::Step>> phases_;
};

// What a step that removes or replaces `path` expects of it.
std::optional<Fingerprint> FingerprintToDisplace(const Layout& layout, const std::string& path);

}  // namespace seqfs
