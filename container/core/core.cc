#include "container/core/core.h"

#include "container/base/fail.h"

namespace seqfs {

TreeWriter& Core::writer() {
  if (!writer_) condition_.RefuseIfReadOnly();
  return writer_.value();
}

bool Core::CanRetry(const Error& error, uint64_t seen, int tries) {
  // Each refresh may come just too late for the next commit.
  constexpr int kMostRefreshes = 8;
  constexpr int kMostRebuilds = 2;
  if (error.kind() == ErrorKind::kNoSpace && committer_ && tries == 0) {
    committer_->MakeRoom();
    return true;
  }
  const bool needs_names = dynamic_cast<const NeedsScanError*>(&error) != nullptr ||
                           dynamic_cast<const TableDamageError*>(&error) != nullptr;
  const bool may_be_retired = !writer_ && (error.code() == EIO || error.code() == EREMCHG);
  if (!needs_names && !may_be_retired) return false;

  const auto lock = reader_->LockBase();
  if (bases_seen() != seen) return tries < kMostRefreshes;
  if (may_be_retired && listener_ && tries < kMostRefreshes) {
    try {
      if (RefreshLocked(Refresher::Cause::kFailedRead)) return true;
    } catch (const Error&) {  // The first failure is the one to report.
    }
  }
  if (!needs_names || tries >= (listener_ ? kMostRefreshes : kMostRebuilds)) return false;
  if (writer_) writer_->AbandonStream();
  reader_->Rebuild(error);
  return true;
}

bool Core::RefreshLocked(Refresher::Cause cause) {
  const auto changes = refresher_->Refresh(cause);
  if (!changes) return false;
  ++refreshes_;
  has_journal_ = refresher_->shows_journal();
  if (listener_) listener_(*changes);
  return true;
}

void Core::Refresh() {
  const auto lock = reader_->LockBase();
  if (writer_) {
    work_->Verify();
    if (committer_->HasUncommitted()) {
      Fail(EINVAL, "{}: it has uncommitted changes; run 'seqfs commit' first", layout_.path);
    }
  }
  if (RefreshLocked(Refresher::Cause::kAsked) && writer_) condition_.StopWriting(WhyNotEditable());
}

void Core::FollowChanges(NodeChangeListener listener) {
  const auto lock = reader_->LockBase();
  listener_ = std::move(listener);
}

void Core::Sync() {
  if (!work_) return;
  work_->journal().Sync();
  if (condition_.state() == Condition::State::kUnknown) {
    Fail(EIO, "{}: an earlier failure has left it unwritable", layout_.path);
  }
  // A sync proves nothing of a journal that is no longer in the container.
  if (work_->IsUndisturbed()) return;
  const auto lock = reader_->LockBase();
  work_->Verify();
}

std::optional<std::string> Core::Locate() {
  if (!work_) return std::nullopt;
  if (!work_->was_disturbed() && work_->IsUndisturbed()) return work_->tenure().CurrentPath();
  const auto lock = reader_->LockBase();
  // What a failed commit has left behind would pass for another program's work.
  if (condition_.state() != Condition::State::kUnknown) work_->Verify();
  return work_->tenure().CurrentPath();
}

bool Core::MayLackFiles() {
  const Findings found = condition_.findings();
  // Whoever has a part open has yet to write the rest of its last record.
  const auto has_gap = [](const PartInfo& part) {
    return part.IsInUse() ? part.IsDamaged() : !part.gaps.empty();
  };
  return !found.faults.empty() || !found.losses.empty() ||
         std::ranges::any_of(reader_->snapshot()->manifest().parts, has_gap);
}

bool Core::HasUncommitted() {
  const auto lock = reader_->LockBase();
  if (committer_) return committer_->HasUncommitted();
  return has_journal_ || condition_.findings().has_unfinished_commit;
}

bool Core::NeedsCommit() {
  if (HasUncommitted()) return true;
  const auto lock = reader_->LockBase();
  const Findings found = condition_.findings();
  return found.is_mixture || !found.hazards.empty() || found.has_uncommitted_member ||
         (work_ ? work_->has_leftovers() : !found.leftovers.empty());
}

std::string Core::WhyNotEditable() {
  return condition_.findings().is_folder_of_containers ? std::string(kFolderOfContainers)
                                                       : reader_->snapshot()->WhyNotEditable();
}

void Core::VerifyNames() {
  const auto lock = reader_->LockBase();
  reader_->VerifyNames();
}

}  // namespace seqfs
