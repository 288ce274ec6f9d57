#pragma once

#include <atomic>
#include <chrono>
#include <functional>

#include "container/core/tree_writer.h"
#include "container/stage/fold.h"
#include "container/store/part_store.h"

namespace seqfs {

// Moves changes on: a fold takes them from the journal to staged parts, and a commit from there to
// the part store. Each starts with a freeze, and then works beside the readers and the writer.
// Thread-safe; its calls take turns, by the base lock.
class Committer {
 public:
  Committer(TreeReader& reader, TreeWriter& writer, WorkArea& work, PartStore store,
            Condition& condition, const OpenOptions& options);

  // Gets the writer ready for a change: starts a journal, or follows a move of the container.
  void GetReady();
  // For a change that has met a full disk: frees what can be freed without a commit.
  void MakeRoom();
  // Takes the disk's reserve, as the first change would.
  void HoldReserve();

  // These are as in Container.
  [[nodiscard]] bool WantsFold() const;
  void Fold();
  void Commit();
  void Compact();
  void Discard();
  void MarkFinishing();
  // Needs the base lock.
  [[nodiscard]] bool HasUncommitted();

  // For a repair or a load, the two halves of a commit. It may publish another state than the one
  // staged.
  std::shared_ptr<Snapshot> StageChanges();
  void Publish(const Snapshot& staged, PublishOptions options);
  // Removes what has been staged since, and will not be published after all. It never fails.
  void DropStaged();
  // For a repair: carries out steps that leave the manifest as it is.
  void TakeSteps(const std::function<void(IntentBuilder&)>& add_steps);

 private:
  using Clock = std::chrono::steady_clock;

  // Whether changes can be made between a freeze and the end of what follows it.
  enum class Meanwhile { kChangesGoOn, kChangesWait };

  // All below need the base lock.
  [[nodiscard]] uint64_t ChangeCount();
  [[nodiscard]] bool IsDurable();
  void RequireCatalog();
  // Runs `action(manifests)` with the states whose files a sweep has to keep.
  void WithNeeded(absl::FunctionRef<void(const WorkArea::Manifests&)> action);
  void SweepQuietly();
  void Freeze(Meanwhile meanwhile);
  std::shared_ptr<const FrozenChanges> JoinFrozenChanges();
  std::shared_ptr<Snapshot> FoldFrozen(FoldOccasion occasion);
  std::shared_ptr<Snapshot> Reclaim(const std::shared_ptr<Snapshot>& folded);
  // Returns whether another fold would free more.
  bool FoldOnce();
  void FoldWithReserve();
  void UsingReserve(absl::FunctionRef<void()> action);
  void CommitLocked(PublishOptions options);
  void CommitWithReserve(const PublishOptions& options);
  void PublishLocked(const Snapshot& staged, PublishOptions options);
  void PassCommitPoint(absl::FunctionRef<void()> carry_out);
  void RemoveJournal();

  TreeReader& reader_;
  TreeWriter& writer_;
  WorkArea& work_;
  Condition& condition_;
  const OpenOptions& options_;
  std::atomic<bool> is_finishing_ = false;
  // Set after a fold has failed: when it is worth another try.
  std::atomic<Clock::time_point> retry_at_{};

  PartStore store_;
  // Tree::change_count as of the last commit. Empty while an earlier writer's journal is there.
  std::optional<uint64_t> committed_change_count_;
};

}  // namespace seqfs
