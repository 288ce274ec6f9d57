#pragma once

#include <memory>
#include <optional>
#include <string>

#include "container/container.h"
#include "container/core/committer.h"
#include "container/core/refresher.h"
#include "container/parts/sorted_part.h"

namespace seqfs {

// An open container: a reader, and if it can be changed a writer and a committer as well. It puts
// them together, and gives a call that has failed what it needs for another try. Thread-safe.
class Core {
 public:
  // As Container does it.
  static std::unique_ptr<Core> Open(const std::string& path, OpenOptions options);
  // For check and repair. It trusts no earlier scan, and only collects the faults that it finds. If
  // it is opened for writing, changes are taken in spite of them, and the journal on disk stays as
  // it is until a commit.
  static std::unique_ptr<Core> OpenToInspect(const std::string& path, OpenOptions options);

  static Core& Of(Container& container) { return *container.core_; }
  static Container Wrap(std::unique_ptr<Core> core) { return Container(std::move(core)); }

  // Runs `action(Tree&)` beside other readers. If it finds that the names cannot be trusted, they
  // are rebuilt from the parts and it runs again. So it does after a refresh, if parts are gone and
  // somebody follows the changes.
  auto Read(auto&& action) {
    for (int tries = 0;; ++tries) {
      const uint64_t seen = bases_seen();
      try {
        return reader_->Read(action);
      } catch (const Error& error) {
        if (!CanRetry(error, seen, tries)) throw;
      }
    }
  }

  // Runs `action(Editor&)` alone, in the same way. On a full disk it first frees what it can.
  auto Edit(auto&& action) {
    for (int tries = 0;; ++tries) {
      const uint64_t seen = bases_seen();
      try {
        return writer().Edit(action, [this] { committer_->GetReady(); });
      } catch (const Error& error) {
        if (!CanRetry(error, seen, tries)) throw;
      }
    }
  }

  [[nodiscard]] const Layout& layout() const { return layout_; }
  Condition& condition() { return condition_; }
  TreeReader& reader() { return *reader_; }
  // Throws if it was not opened for writing.
  TreeWriter& writer();
  // Both are null in that case.
  Committer* committer() { return committer_ ? &*committer_ : nullptr; }
  WorkArea* work() { return work_ ? &*work_ : nullptr; }

  // These are as in Container.
  void Sync();
  void Refresh();
  void FollowChanges(NodeChangeListener listener);
  std::optional<std::string> Locate();
  [[nodiscard]] bool MayLackFiles();
  [[nodiscard]] bool NeedsCommit();

  [[nodiscard]] bool HasUncommitted();
  // Why files cannot be stored in it, by what it holds and not by permissions. Empty if they can.
  [[nodiscard]] std::string WhyNotEditable();
  // As in TreeReader.
  void VerifyNames();

 private:
  Core(const std::string& path, OpenOptions options, Condition::OnFault on_fault);

  // Takes the lock if the container is to be written to and can be; otherwise it is read-only.
  std::unique_ptr<Tenure> Lock();
  // Starts the reader, and leaves the rest of what was found in the result.
  Recovered Recover(Tenure* tenure, const LoadOptions& options);
  // Without a tenure, says why it cannot be written to if that was asked for.
  void RefuseOrLogReadOnly();
  void StartWorkArea(std::unique_ptr<Tenure> tenure, Recovered& recovered);
  void StartWriter(Recovered& recovered);

  // Changes with each rebuild and refresh.
  [[nodiscard]] uint64_t bases_seen() const { return reader_->rebuilds() + refreshes_; }
  bool CanRetry(const Error& error, uint64_t seen, int tries);
  bool RefreshLocked(Refresher::Cause cause);

  const OpenOptions options_;
  const std::shared_ptr<Cache> cache_;
  Layout layout_;
  Condition condition_;
  std::optional<TreeReader> reader_;
  std::atomic<uint64_t> refreshes_ = 0;
  // The base lock guards these three.
  std::optional<Refresher> refresher_;
  NodeChangeListener listener_;
  bool has_journal_ = false;  // For a reader: there was one when it last looked.

  std::optional<WorkArea> work_;
  std::optional<TreeWriter> writer_;
  std::optional<Committer> committer_;
};

}  // namespace seqfs
