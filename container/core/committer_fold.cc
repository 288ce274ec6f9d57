// The half of Committer that freezes changes and folds them.

#include "container/base/fail.h"
#include "container/core/committer.h"
#include "container/open/loader.h"
#include "container/stage/reclaim.h"
#include "container/tree/replay.h"

namespace seqfs {

void Committer::WithNeeded(absl::FunctionRef<void(const WorkArea::Manifests&)> action) {
  const auto shown = reader_.snapshot();
  WorkArea::Manifests needed;
  if (store_.committed()) needed.push_back(&*store_.committed());
  if (shown->source() == Snapshot::Source::kOwnCatalog) needed.push_back(&shown->manifest());
  action(needed);
}

void Committer::SweepQuietly() {
  // What a cut-off commit or fold has left may be needed by whoever opens the container next.
  if (condition_.state() == Condition::State::kUnknown) return;
  WithNeeded([this](const auto& needed) { work_.SweepQuietly(needed); });
}

// A batch that finds a journal has to carry it on.
bool Committer::IsDurable() {
  const auto files = work_.journal().all();
  return files.empty() ? options_.access != Access::kBatch : files.back()->is_durable();
}

// From the first change on the catalog pins the names, so it needs them all.
void Committer::RequireCatalog() {
  if (reader_.snapshot()->source() != Snapshot::Source::kIndex) return;
  reader_.RequireCatalog();
  condition_.StopWriting(reader_.snapshot()->WhyNotEditable());
  condition_.RefuseIfReadOnly();
}

void Committer::Freeze(Meanwhile meanwhile) {
  writer_.EndStream();
  WithNeeded([this](const auto& needed) { work_.Prepare(needed); });
  if (meanwhile == Meanwhile::kChangesWait) return writer_.Freeze(nullptr);
  if (writer_.FreezeIfUnchanged()) return;
  const auto successor = work_.DraftSuccessor();
  absl::Cleanup give_up = [&] { work_.NoteUnused(*successor); };
  writer_.Freeze(successor);
  std::move(give_up).Cancel();
}

// Changes that could not be stored are stored together with those after them, which may have undone
// what there was no room for. Replaying their files makes one layer of them.
std::shared_ptr<const FrozenChanges> Committer::JoinFrozenChanges() {
  const auto base = reader_.base();
  const auto layers = base->layers();
  if (layers.empty()) return std::make_shared<FrozenChanges>();
  if (layers.size() == 1) return layers[0];
  Tree joined(base->shared_snapshot());
  joined.NoteInodesUsedBelow(layers.back()->next_inode);
  for (const auto& file : work_.journal().frozen()) {
    JournalReader changes = file->Reread();
    const Replayed replayed = Replay(changes, joined);
    if (!replayed.faults.empty()) throw DamageError(replayed.faults[0]);
    if (changes.runs().size() != file->runs().size() ||
        (!changes.runs().empty() && changes.runs().back().end != file->runs().back().end)) {
      FailDamaged("{}: its last changes cannot be read", changes.path());
    }
  }
  joined.PrepareFreeze();
  auto changes = joined.Freeze();
  reader_.ReplaceBase(joined.base());
  return changes;
}

std::shared_ptr<Snapshot> Committer::FoldFrozen(FoldOccasion occasion) {
  const auto folded = seqfs::Fold(reader_.snapshot(), *JoinFrozenChanges(), occasion);
  Manifest manifest = folded->manifest();
  for (const JournalRun& run : work_.FrozenRuns()) manifest.lineage.AddRun(run);
  return std::make_shared<Snapshot>(folded->files(), std::move(manifest), folded->catalog(),
                                    folded->source());
}

// Returns null if live records could not be moved. That must not fail the fold.
std::shared_ptr<Snapshot> Committer::Reclaim(const std::shared_ptr<Snapshot>& folded) {
  try {
    return ReclaimStagedParts(folded, work_.budget().FreeForStaging());
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kCancelled) throw;
    if (error.kind() != ErrorKind::kNoSpace) Log(error.what());
  }
  WithNeeded([&](WorkArea::Manifests needed) {
    needed.push_back(&folded->manifest());
    work_.Sweep(needed);
  });
  return nullptr;
}

bool Committer::FoldOnce() {
  const bool is_durable = IsDurable();
  const bool goes_on = writer_.state() != TreeWriter::State::kClosed;
  const absl::Cleanup at_end = [this] {
    writer_.NoteStoringEnded();
    SweepQuietly();
  };
  Freeze(goes_on ? Meanwhile::kChangesGoOn : Meanwhile::kChangesWait);
  const auto folded = FoldFrozen(FoldOccasion::kMoreToCome);
  const auto reclaimed = Reclaim(folded);
  const auto staged = reclaimed ? reclaimed : ReclaimStagedParts(folded, 0);
  OpenMovableParts(*staged);
  const auto first = is_durable ? work_.DraftFirstFile(staged->manifest()) : nullptr;
  work_.Verify();
  try {
    work_.tenure().Change([&] {
      if (is_durable) Journal::Install(staged->layout());
      work_.NoteFirstFile(goes_on ? first : nullptr,
                          is_durable ? std::optional(staged->manifest()) : std::nullopt);
    });
  } catch (const Error& error) {
    // Nobody knows which journal a restart will find, so neither may take more.
    condition_.AddFault(error.what());
    condition_.NoteUnknown(
        "its journal could not be replaced; check the disk, then mount it again");
    throw;
  }
  work_.PrepareMarker();
  reader_.ReplaceBase(std::make_shared<FrozenTree>(staged));
  if (!goes_on) {
    work_.journal().Activate(is_durable ? first : Journal::Temporary());
    writer_.Open();
  }
  return reclaimed && reclaimed != folded && HasPartsToReclaim(staged->manifest());
}

void Committer::UsingReserve(absl::FunctionRef<void()> action) {
  DiskBudget& budget = work_.budget();
  budget.SetLent(true);
  const absl::Cleanup take_back = [&] { budget.SetLent(false); };
  budget.ReleaseReserve();
  for (const auto& file : work_.journal().all()) file->GiveBackRoom();
  action();
}

void Committer::FoldWithReserve() {
  const auto start = Clock::now();
  absl::Cleanup note_failure = [&] {
    retry_at_ = Clock::now() + 4 * (Clock::now() - start) + std::chrono::seconds(1);
  };
  const auto fold = [this] {
    while (FoldOnce()) {
    }
  };
  try {
    fold();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNoSpace || !IsDurable() ||
        condition_.state() != Condition::State::kWritable) {
      throw;
    }
    work_.budget().NoteShortage();
    UsingReserve(fold);
  }
  std::move(note_failure).Cancel();
  retry_at_ = Clock::time_point();
  if (IsDurable()) work_.budget().HoldReserve(reader_.snapshot()->catalog().StoredSize());
}

bool Committer::WantsFold() const {
  const Clock::time_point retry_at = retry_at_;
  return retry_at == Clock::time_point() ? writer_.is_fold_due() : Clock::now() >= retry_at;
}

void Committer::Fold() {
  const auto lock = reader_.LockBase();
  retry_at_ = Clock::time_point();
  if (writer_.state() == TreeWriter::State::kClosed || work_.journal().has_failed_sync() ||
      condition_.state() != Condition::State::kWritable) {
    return;
  }
  FoldWithReserve();
}

void Committer::GetReady() {
  const auto lock = reader_.LockBase();
  if (work_.was_disturbed()) work_.Verify();
  if (writer_.state() != TreeWriter::State::kClosed) return;
  condition_.RefuseIfReadOnly();
  RequireCatalog();
  FoldWithReserve();
}

void Committer::MakeRoom() {
  const auto lock = reader_.LockBase();
  work_.budget().NoteShortage();
  const bool has_news = ChangeCount() != writer_.frozen_change_count() || WantsFold();
  try {
    if (has_news && writer_.state() != TreeWriter::State::kClosed && IsDurable() &&
        condition_.state() == Condition::State::kWritable && !work_.journal().has_failed_sync()) {
      FoldWithReserve();
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNoSpace) throw;
  }
  work_.budget().ReleaseReserve();  // A removal may use it; any other change takes it back first.
}

void Committer::HoldReserve() {
  const auto lock = reader_.LockBase();
  work_.budget().HoldReserve(reader_.snapshot()->catalog().StoredSize());
}

}  // namespace seqfs
