#pragma once

// A commit's one commit point. All output is staged and synced under hidden names first; the intent
// then lists what remains to be done. Once it exists the commit has happened, and whoever finds it
// carries it out, as often as that takes.
//
// An intent may have been copied into another state of the container, or have come without the
// files that it moves. So it names the commit that it builds on, and each step says what it expects
// to find.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "container/parts/layout.h"
#include "container/store/fingerprint.h"

namespace seqfs {

struct Intent {
  struct Step {
    enum class Kind : uint8_t {
      kInstall,      // Renames `hidden` to `target`.
      kAppend,       // Copies `hidden` to `target`, after the bytes that `before` describes.
      kRemove,       // Renames `target` to `hidden`.
      kDropSidecar,  // Removes the `.crc` file of `target`.
    };

    Kind kind = Kind::kInstall;
    // Both as IntentPathOf gives them.
    std::string target{};
    std::string hidden{};
    std::optional<Fingerprint> before{};  // Of what `target` held; empty if nothing was there.
    Fingerprint content{};                // Of what is installed or appended.
    // `target` only follows from a file that another step verifies, so it may be any file.
    bool is_derived = false;

    bool is_done = false;  // Not stored.

    static void Fields(auto& self, auto& archive) {
      archive.Extensible(self.kind, self.target, self.hidden, self.before, self.content,
                         self.is_derived);
    }
  };

  // As in Lineage. The two commits are the same if the manifest stays.
  uint64_t container = 0;
  uint64_t base_commit = 0;
  uint64_t commit = 0;
  // Each phase is durable before the next starts.
  std::vector<std::vector<Step>> phases{};

  static void Fields(auto& self, auto& archive) {
    archive.Extensible(self.container, self.base_commit, self.commit, self.phases);
  }
};

// An intent's paths hold neither the container's place nor its name, which may both change. They
// are relative to the container, and "_seqfs" stands for the hidden folder in every shape.
std::string IntentPathOf(const Layout& layout, std::string_view path);
std::string PathOfIntentPath(const Layout& layout, std::string_view intent_path);

// Writes the intent under a hidden name, where it has no effect yet.
void DraftIntent(const Layout& layout, const Intent& intent);
// The commit point.
void InstallIntent(const Layout& layout);
// Takes the steps that are not done, and removes the intent.
void CarryOut(const Layout& layout, const Intent& intent);

// A read-only storage that looks as if the intent had been carried out.
std::shared_ptr<Storage> PreviewOf(const Layout& layout, const Intent& intent);

}  // namespace seqfs
