// The half of Committer that commits and discards.

#include "container/core/committer.h"

#include "container/base/fail.h"
#include "container/open/loader.h"
#include "container/snapshot/scan_cache.h"
#include "container/store/plan.h"

namespace seqfs {

Committer::Committer(TreeReader& reader, TreeWriter& writer, WorkArea& work, PartStore store,
                     Condition& condition, const OpenOptions& options)
    : reader_(reader),
      writer_(writer),
      work_(work),
      condition_(condition),
      options_(options),
      store_(std::move(store)) {
  if (!work.journal_base()) committed_change_count_ = 0;
}

uint64_t Committer::ChangeCount() {
  return reader_.Read([](Tree& tree) { return tree.change_count(); });
}

bool Committer::HasUncommitted() {
  return work_.journal_base() || committed_change_count_ != ChangeCount();
}

void Committer::MarkFinishing() {
  work_.tenure().lock().MarkFinishing();
  is_finishing_ = true;
}

void Committer::PassCommitPoint(absl::FunctionRef<void()> carry_out) {
  try {
    work_.tenure().Change(carry_out);
  } catch (const Error&) {
    condition_.NoteUnknown(
        "a commit was cut short; it is finished when the container is next opened");
    throw;
  }
}

void Committer::PublishLocked(const Snapshot& staged, PublishOptions options) {
  std::shared_ptr<Journal> first;
  if (work_.journal().active()) {
    options.draft_journal = [&](const Manifest& base) {
      first = work_.DraftFirstFile(base);
      return staged.layout().Hidden(kJournalDraftName);
    };
  }
  const auto before = reader_.base();  // It takes a while to destroy, so it stays to the end.
  options.keep = {&before->snapshot().manifest()};
  if (work_.journal_base()) options.keep.push_back(&*work_.journal_base());
  const Publication publication = store_.Prepare(staged, options);
  const auto preview = publication.Preview();
  OpenMovableParts(*preview);
  work_.Verify();

  // The parts of the old base are about to be moved, and readers must not have to wait for that.
  reader_.ReplaceBase(std::make_shared<FrozenTree>(preview));
  PassCommitPoint([&] {
    store_.Publish(publication);
    work_.NoteFirstFile(first, first ? store_.committed() : std::nullopt);
  });
  work_.ForgetMarker();
  condition_.NoteCommit();
  committed_change_count_ = writer_.frozen_change_count();
  retry_at_ = Clock::time_point();
  reader_.ReplaceBase(std::make_shared<FrozenTree>(publication.snapshot));
  if (publication.removes) {
    ForgetScans(options_.scan_cache, staged.layout(), store_.committed()->lineage);
  }
  if (first && writer_.CloseIfUnchanged()) work_.RemoveJournal(false);
  work_.PrepareMarker();
  OpenMovableParts(*publication.snapshot);
}

void Committer::CommitLocked(PublishOptions options) {
  // Nobody writes beside a batch, or after MarkFinishing.
  const bool has_company = options_.access != Access::kBatch && !is_finishing_;
  if (has_company && options.compacts && writer_.state() == TreeWriter::State::kClosed) FoldOnce();
  const bool goes_on = has_company && writer_.state() != TreeWriter::State::kClosed;
  const absl::Cleanup at_end = [this] {
    writer_.NoteStoringEnded();
    SweepQuietly();
  };
  Freeze(goes_on ? Meanwhile::kChangesGoOn : Meanwhile::kChangesWait);
  PublishLocked(*FoldFrozen(FoldOccasion::kCommit), std::move(options));
}

void Committer::CommitWithReserve(const PublishOptions& options) {
  condition_.RefuseIfReadOnly();
  RequireCatalog();
  try {
    return CommitLocked(options);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNoSpace || work_.journal().all().empty() || !IsDurable() ||
        condition_.state() != Condition::State::kWritable) {
      throw;
    }
  }
  work_.budget().NoteShortage();
  // Folds come first, since they free the journal and dead staged parts step by step.
  UsingReserve([&] {
    while (FoldOnce()) {
    }
    CommitLocked(options);
  });
  work_.budget().HoldReserve(reader_.snapshot()->catalog().StoredSize());
}

void Committer::Commit() {
  const auto lock = reader_.LockBase();
  const absl::Cleanup end_announcement = [this] { work_.EndAnnouncement(); };
  const bool has_journal = !work_.journal().all().empty();
  if (is_finishing_ && committed_change_count_ == ChangeCount()) {
    if (has_journal) return RemoveJournal();
    // A mount that has changed nothing has only looked, so it leaves the container as it was.
    if (ChangeCount() == 0 && options_.access == Access::kWriteIfPossible) return;
  }
  if (has_journal || !condition_.findings().hazards.empty()) return CommitWithReserve({});
  if (work_.has_leftovers()) WithNeeded([this](const auto& needed) { work_.Prepare(needed); });
}

void Committer::Compact() {
  Commit();
  const auto lock = reader_.LockBase();
  if (!PartsToCompact(reader_.snapshot()->manifest()).empty())
    CommitWithReserve({.compacts = true});
}

void Committer::RemoveJournal() {
  writer_.Close();
  if (work_.journal().all().empty()) return;
  if (condition_.state() == Condition::State::kUnknown) condition_.RefuseIfReadOnly();
  work_.RemoveJournal(condition_.findings().hazards.empty());
  committed_change_count_ = ChangeCount();
  const auto& committed = store_.committed();
  work_.Sweep(committed ? WorkArea::Manifests{&*committed} : WorkArea::Manifests{});
}

void Committer::Discard() {
  const auto lock = reader_.LockBase();
  RemoveJournal();
  condition_.StopWriting("its changes were discarded; open it again");
}

std::shared_ptr<Snapshot> Committer::StageChanges() {
  const auto lock = reader_.LockBase();
  condition_.RefuseIfReadOnly();
  absl::Cleanup sweep = [this] { SweepQuietly(); };
  Freeze(Meanwhile::kChangesWait);
  auto staged = FoldFrozen(FoldOccasion::kCommit);
  std::move(sweep).Cancel();
  return staged;
}

void Committer::Publish(const Snapshot& staged, PublishOptions options) {
  const auto lock = reader_.LockBase();
  const absl::Cleanup sweep = [this] { SweepQuietly(); };
  PublishLocked(staged, std::move(options));
}

void Committer::DropStaged() {
  const auto lock = reader_.LockBase();
  SweepQuietly();
}

void Committer::TakeSteps(const std::function<void(IntentBuilder&)>& add_steps) {
  const auto lock = reader_.LockBase();
  WithNeeded([this](const auto& needed) { work_.Prepare(needed); });
  const Intent intent = store_.PrepareSteps(add_steps);
  work_.Verify();
  PassCommitPoint([&] { store_.TakeSteps(intent); });
}

}  // namespace seqfs
