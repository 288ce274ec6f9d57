#pragma once

// A commit's one commit point. All output is staged and synced under hidden names first; the intent
// then lists what remains to be done. Once it exists the commit has happened, and whoever finds it
// carries it out, as often as that takes.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "container/parts/layout.h"

namespace seqfs {

struct Intent {
  struct Step {
    enum class Kind : uint8_t {
      kRename,  // `from` to `to`, if `from` is still there.
      kAppend,  // `from` at `offset` of `to`.
      kRemove,  // `to`; if `from` is set, only while that is still there.
    };

    Kind kind = Kind::kRename;
    std::string from{};  // Relative to Layout::Root, as is `to`.
    std::string to{};
    uint64_t offset = 0;

    static void Fields(auto& self, auto& archive) {
      archive(self.kind, self.from, self.to, self.offset);
    }
  };

  // Each phase is durable before the next starts.
  std::vector<std::vector<Step>> phases;

  static void Fields(auto& self, auto& archive) { archive(self.phases); }
};

// Writes the intent under a hidden name, where it has no effect yet.
void DraftIntent(const Layout& layout, const Intent& intent);
// The commit point.
void InstallIntent(const Layout& layout);
// Throws if a step would reach outside the container.
std::optional<Intent> ReadIntent(const Layout& layout);

// Does the steps that remain and removes the intent. `will_replace` is told of a file that is about
// to take the container's own path.
void CarryOut(const Layout& layout, const Intent& intent,
              const std::function<void(const std::string&)>& will_replace);

// A read-only storage that looks as if the intent had been carried out.
std::shared_ptr<Storage> PreviewOf(const Layout& layout, const Intent& intent);

}  // namespace seqfs
