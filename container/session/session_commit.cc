// How a Session commits or discards what it has journaled.

#include "container/commit/fold.h"
#include "container/commit/marker.h"
#include "container/commit/plan.h"
#include "container/commit/sweep.h"
#include "container/session/session.h"
#include "container/snapshot/scan_cache.h"

namespace seqfs {

void Session::PrepareMarker() {
  try {
    if (!can_announce_.exchange(true)) DraftMarker(layout_, false);
  } catch (const Error&) {  // A full disk must not keep out the change that would free some.
  }
}

void Session::AnnounceCommit() noexcept {
  try {
    if (!can_announce_ || !tenure_->lock().IsInPlace()) return;
    if (layout_.shape == Shape::kFolder) return RaiseMarker(layout_);
    const PartInfo part{.is_map_file = layout_.shape == Shape::kMapFile};
    if (!tenure_->IsFileInPlace()) return;
    layout_.storage->HoldBackOpeners(layout_.DataPath(part));
    if (part.is_map_file) layout_.storage->HoldBackOpeners(layout_.IndexPath(part));
  } catch (const std::exception&) {  // The commit itself reports what is wrong.
  }
}

void Session::MarkFinishing() {
  if (tenure_) tenure_->lock().MarkFinishing();
  is_finishing_ = true;
}

// Passes the commit point. After that a failure leaves the rest to whoever opens the container
// next.
void Session::CarryOutIntent(const Intent& intent) {
  try {
    InstallIntent(layout_);
    CarryOut(layout_, intent);
    tenure_->Remember();
  } catch (const Error&) {
    can_edit_ = false;
    is_stuck_ = true;
    why_read_only_ = "a commit was cut short; it is finished when the container is next opened";
    throw;
  }
}

void Session::TakeSteps(const std::function<void(IntentBuilder&)>& add_steps) {
  const std::lock_guard writing(write_mutex_);
  PrepareHiddenFolder();
  IntentBuilder steps(layout_);
  add_steps(steps);
  const Lineage lineage = committed_ ? committed_->lineage : Lineage();
  const Intent intent = std::move(steps).Finish(lineage.container, lineage.commit, lineage.commit);
  DraftIntent(layout_, intent);
  CarryOutIntent(intent);
}

void Session::Commit() {
  const absl::Cleanup end_announcement = [this] { layout_.storage->LetOpenersIn(); };
  {
    const std::lock_guard writing(write_mutex_);
    if (!tenure_) return;
    // A mount that has changed nothing has only looked, so it leaves the container as it was.
    const bool only_looked = is_finishing_ && tree_->change_count() == 0;
    if (only_looked && started_journal_) return DiscardLocked();
    if (!journaled_ && only_looked && options_.access == Access::kWriteIfPossible) return;
    if (!journaled_ && findings_.hazards.empty()) {
      if (!findings_.leftovers.empty()) PrepareHiddenFolder();
      return;
    }
  }
  CommitAdjusted([](auto snapshot) { return snapshot; });
}

void Session::Compact() {
  Commit();
  if (!PartsToCompact(snapshot()->manifest()).empty()) {
    CommitAdjusted([](auto snapshot) { return snapshot; }, {.compacts = true});
  }
}

void Session::CommitAdjusted(
    const std::function<std::shared_ptr<Snapshot>(std::shared_ptr<Snapshot>)>& adjust,
    PublishOptions options) {
  const std::lock_guard writing(write_mutex_);
  RefuseIfReadOnly();
  RefuseIfFolderOfContainers();
  NeedCatalog();
  Folded folded;
  Publication publication;
  try {
    EndStream();
    PrepareHiddenFolder();
    folded = seqfs::Fold(*tree_, false);
    options.base_commit = committed_ ? committed_->lineage.commit : 0;
    options.keep = NeededManifests();
    publication =
        PreparePublication(*adjust(WithJournalRuns(*std::exchange(folded.snapshot, {}))), options);
    tree_->PinOrphans();
    VerifyTenure();
  } catch (...) {
    SweepQuietly();
    throw;
  }
  {
    const std::lock_guard lock(tree_mutex_);
    CarryOutIntent(publication.intent);
    committed_ = publication.snapshot->manifest();
    journaled_.reset();
    replayed_runs_.clear();
    findings_.hazards.clear();
    can_announce_ = started_journal_ = false;
    has_own_names_ = true;
    tree_->Rebase(publication.snapshot, folded.homes);
    SetEditor(nullptr);
  }
  OpenMovableParts(*publication.snapshot);
  for (const std::string& note : publication.notes) Log(note);
  SweepQuietly();
  if (publication.removes) ForgetScans(options_.scan_cache, layout_, committed_->lineage);
}

void Session::DiscardLocked() {
  stream_.reset();
  can_edit_ = false;
  if (!tenure_ || !journaled_) return;
  if (is_stuck_) RefuseIfReadOnly();
  VerifyTenure();
  if (can_announce_.exchange(false) && findings_.hazards.empty()) LowerMarker(layout_);
  layout_.storage->Remove(layout_.Hidden(kJournalName));
  layout_.storage->SyncDirectory(layout_.Hidden());
  journaled_.reset();
  {
    const std::lock_guard lock(tree_mutex_);
    SetEditor(nullptr);
  }
  tenure_->Remember();
  if (findings_.leftovers.empty()) Sweep(layout_, NeededManifests());
}

void Session::Discard() {
  const std::lock_guard writing(write_mutex_);
  DiscardLocked();
  why_read_only_ = "its changes were discarded; open it again";
}

}  // namespace seqfs
