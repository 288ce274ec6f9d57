#pragma once

// What a state of a container says about where it comes from. People copy, move and restore
// containers, so files of different states end up side by side, and only this tells them apart.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace seqfs {

// The changes that one writer has appended to one journal.
struct JournalRun {
  uint64_t id = 0;
  uint64_t end = 0;  // The number of the record after its last change.

  static void Fields(auto& self, auto& archive) { archive.Extensible(self.id, self.end); }
};

struct Lineage {
  // Older ones are forgotten. What they would have proved to be superseded is then in doubt.
  static constexpr size_t kMaxRuns = 256;
  static constexpr size_t kMaxRetiredParts = 4096;

  uint64_t container = 0;  // Random. 0 until seqfs writes to it in format 2.
  // Of the commit that this state is, or builds on. Both are 0 before the first.
  uint64_t generation = 0;
  uint64_t commit = 0;                    // Random.
  std::vector<JournalRun> runs{};         // Those whose changes this state includes, oldest first.
  std::vector<uint64_t> retired_parts{};  // Each by PartInfo::Identity, oldest first.

  [[nodiscard]] bool Includes(const JournalRun& run) const {
    return std::ranges::any_of(
        runs, [&](const JournalRun& own) { return own.id == run.id && own.end >= run.end; });
  }
  [[nodiscard]] bool HasRetired(uint64_t part) const {
    return std::ranges::find(retired_parts, part) != retired_parts.end();
  }

  void AddRun(const JournalRun& run) {
    if (runs.size() >= kMaxRuns) runs.erase(runs.begin());
    runs.push_back(run);
  }
  // All that one commit retires are remembered, however many they are.
  void Retire(const std::vector<uint64_t>& parts) {
    const size_t room = kMaxRetiredParts - std::min(parts.size(), kMaxRetiredParts);
    if (!parts.empty() && retired_parts.size() > room) {
      retired_parts.erase(retired_parts.begin(),
                          retired_parts.end() - static_cast<std::ptrdiff_t>(room));
    }
    retired_parts.insert(retired_parts.end(), parts.begin(), parts.end());
  }

  static void Fields(auto& self, auto& archive) {
    archive.Extensible(self.container, self.generation, self.commit, self.runs, self.retired_parts);
  }
};

}  // namespace seqfs
