#pragma once

#include <absl/cleanup/cleanup.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <shared_mutex>

#include "container/base/fail.h"
#include "container/commit/file_stream.h"
#include "container/commit/intent_builder.h"
#include "container/commit/intent_reader.h"
#include "container/commit/publish.h"
#include "container/session/loader.h"
#include "container/session/tenure.h"
#include "container/tree/editor.h"

namespace seqfs {

// The state of an open container, and the order in which it changes: recovery, the journal, folds
// and commits. Thread-safe.
class Session {
 public:
  enum class Purpose { kUse, kCheck, kRepair };

  Session(const std::string& path, OpenOptions options, Purpose purpose = Purpose::kUse);

  // Runs `action(Tree&)` beside other readers. If it finds that the names cannot be trusted, they
  // are rebuilt from the parts and it runs again.
  auto Read(auto&& action) {
    return Retrying([&] {
      const std::shared_lock lock(tree_mutex_);
      return action(*tree_);
    });
  }

  // Runs `action(Editor&)` alone, in the same way.
  auto Edit(auto&& action) {
    return Retrying([&] {
      const std::lock_guard writing(write_mutex_);
      if (is_disturbed_) VerifyTenure();
      if (!editor_ || !can_edit_) StartEditing();
      const std::lock_guard lock(tree_mutex_);
      const absl::Cleanup note = [this] { NoteEdit(); };
      return action(*editor_);
    });
  }

  void Release(NodeId id, uint64_t count) { tree_->Release(id, count); }

  // A short cut for a batch: stores a small, new, regular file straight in a staged part, and
  // returns its inode number. It takes `content` only then; a file whose key does not follow the
  // last one's has to be written as usual. `directory` is the node for the path's directory.
  //
  // Until the next fold or commit the file cannot be seen, and the caller must neither use its name
  // nor move or remove its directory.
  std::optional<uint64_t> Stream(NodeId directory, std::string_view path, Attributes attributes,
                                 std::string& content);
  void Sync();
  [[nodiscard]] bool WantsFold() const { return wants_fold_; }
  void Fold();
  void Commit();
  void Compact();
  void Discard();
  void MarkFinishing();
  void AnnounceCommit() noexcept;
  std::optional<std::string> Locate();

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const OpenOptions& options() const { return options_; }
  [[nodiscard]] std::shared_ptr<const Snapshot> snapshot();
  // Empty if the container can be changed.
  [[nodiscard]] std::string WhyReadOnly();
  // The same, but only by what it holds.
  [[nodiscard]] std::string WhyNotEditable();
  [[nodiscard]] Findings findings();
  [[nodiscard]] bool MayLackFiles();
  [[nodiscard]] bool HasUncommitted();
  [[nodiscard]] uint64_t JournalSize();
  // Counts the times that names were rebuilt, after which some may differ from what was shown.
  [[nodiscard]] uint64_t rebuilds() const { return rebuilds_; }

  // For check and repair: stops relying on indexes, and on the catalog if it is damaged.
  void VerifyNames();
  // For repair: commits after `adjust` has seen the folded state, which it may replace.
  void CommitAdjusted(
      const std::function<std::shared_ptr<Snapshot>(std::shared_ptr<Snapshot>)>& adjust,
      PublishOptions options = {});
  // The containers in such a folder have locks and catalogs of their own, which a change to the
  // folder would ignore.
  void RefuseIfFolderOfContainers() const;
  // For repair: carries out steps that leave the manifest as it is.
  void TakeSteps(const std::function<void(IntentBuilder&)>& add_steps);

 private:
  auto Retrying(auto&& attempt) {
    for (int tries = 0;; ++tries) {
      const uint64_t seen = rebuilds_;
      try {
        return attempt();
      } catch (const NeedsScanError& error) {
        if (tries > 1) throw;
        Rebuild(seen, error);
      } catch (const TableDamageError& error) {
        if (tries > 1) throw;
        Rebuild(seen, error);
      }
    }
  }

  // Those below need write_mutex_, or run before the session is shared.
  void LoadAsReader();
  void LoadAsWriter();
  [[nodiscard]] LoadOptions OptionsToLoad() const;
  void Adopt(Loaded loaded, const std::optional<FoundIntent>& intent);
  void ReportFindings(Findings findings);
  void Rebuild(uint64_t seen, const Error& cause);  // Takes write_mutex_ itself.
  void RebuildLocked(const Error& cause);
  void AddFault(const std::string& fault);
  [[nodiscard]] std::string WhyNotEditableLocked() const;
  void RefuseIfReadOnly() const;
  void StartEditing();
  void NoteEdit();
  [[nodiscard]] bool IsDurable() const;
  void EndStream();
  void AbandonStream();
  void FoldLocked();
  void NeedCatalog();
  void VerifyTenure();
  void PrepareHiddenFolder();
  [[nodiscard]] std::shared_ptr<Snapshot> WithJournalRuns(const Snapshot& folded) const;
  void CarryOutIntent(const Intent& intent);
  void PrepareMarker();
  [[nodiscard]] std::vector<const Manifest*> NeededManifests() const;
  void SweepQuietly() const;
  void SetEditor(std::shared_ptr<Journal> journal, Serial last_serial = kRootSerial);
  void DiscardLocked();

  const OpenOptions options_;
  const std::shared_ptr<Cache> cache_;
  Layout layout_;
  std::atomic<uint64_t> rebuilds_ = 0;
  const Purpose purpose_;
  std::atomic<bool> wants_fold_ = false;
  std::atomic<bool> is_stuck_ = false;      // A failure has left the state on disk unknown.
  std::atomic<bool> is_disturbed_ = false;  // The tenure failed when it was last verified.
  std::atomic<bool> can_announce_ = false;  // There is a journal on disk, which a commit will end.
  std::optional<Tenure> tenure_;            // Set before the session is shared, if it can write.

  // Lock order: write_mutex_, then tree_mutex_. A fold or commit holds only the first while it
  // stages, so reading goes on.
  std::mutex write_mutex_;  // Guards all down to tree_mutex_.
  std::optional<Manifest> committed_;
  std::optional<Manifest> journaled_;  // What the journal builds on, if there is one.
  bool is_finishing_ = false;
  bool can_edit_ = false;
  bool started_journal_ = false;
  bool has_unfinished_commit_ = false;
  bool has_own_names_ = false;  // The catalog holds more than a scan would find.
  bool is_folder_of_containers_ = false;
  Findings findings_;
  std::vector<JournalRun> replayed_runs_;
  std::string why_read_only_;
  uint64_t fold_backoff_ = 0;
  std::optional<Editor> editor_;
  std::optional<FileStream> stream_;

  std::shared_mutex tree_mutex_;  // Exclusive to change the tree, or journal_.
  std::unique_ptr<Tree> tree_;
  std::shared_ptr<Journal> journal_;
};

}  // namespace seqfs
