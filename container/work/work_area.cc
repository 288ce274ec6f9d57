#include "container/work/work_area.h"

#include "container/base/fail.h"
#include "container/base/observer.h"
#include "container/work/kept.h"
#include "container/work/marker.h"
#include "container/work/sweep.h"

namespace seqfs {

WorkArea::WorkArea(const Layout& layout, std::unique_ptr<Tenure> tenure, Remains remains)
    : layout_(layout), tenure_(std::move(tenure)), budget_(layout), remains_(std::move(remains)) {}

bool WorkArea::IsUndisturbed() const {
  return tenure_->IsUndisturbed([this] { return journal_.AreInPlace(*layout_.storage); });
}

void WorkArea::Verify() {
  try {
    tenure_->Verify([this] { return journal_.AreInPlace(*layout_.storage); });
  } catch (const Error&) {
    was_disturbed_ = true;
    throw;
  }
  was_disturbed_ = false;
}

void WorkArea::Prepare(const Manifests& needed) {
  Verify();
  TightenHiddenFolder(layout_);
  DropHiddenSidecars(layout_);
  if (has_leftovers()) {
    Manifests kept = needed;
    if (journal_base_) kept.push_back(&*journal_base_);
    // The leftovers themselves go last, since they are what keeps a sweep from the others.
    std::vector<std::string> names = UnneededNames(layout_, kept);
    for (const std::string& name : remains_.leftovers) {
      if (layout_.storage->Stat(layout_.Hidden(name))) names.push_back(name);
    }
    tenure_->Change([&] {
      Log(fmt::format("{}: the leftovers in its hidden folder are moved to {}", layout_.path,
                      SetAside(layout_, names)));
    });
    remains_.leftovers.clear();
  }
  Sweep(needed);
}

void WorkArea::Sweep(Manifests needed) {
  replaced_files_.clear();
  if (was_disturbed_ || has_leftovers()) return;
  // No first file that leads to a spent one may come back after a power cut.
  if (!remains_.spent.empty()) layout_.storage->SyncDirectory(layout_.Hidden());
  for (; !remains_.spent.empty(); remains_.spent.pop_back()) {
    layout_.storage->Remove(layout_.Hidden(remains_.spent.back()));
  }
  if (journal_base_) needed.push_back(&*journal_base_);
  seqfs::Sweep(layout_, needed);
}

void WorkArea::SweepQuietly(const Manifests& needed) {
  try {
    Sweep(needed);
  } catch (const Error&) {  // The next fold or commit tries again.
  }
}

void WorkArea::Resume(JournalChain& replayed) {
  DropHiddenSidecars(layout_);
  TightenHiddenFolder(layout_);
  tenure_->Change([&] {
    for (const auto& file : replayed.files()) journal_.Activate(Journal::Resume(layout_, *file));
  });
  journal_base_ = replayed.manifest();
  budget_.AddDebt(journal_.size());
  PrepareMarker();
}

void WorkArea::Inherit(JournalChain& replayed) {
  journal_base_ = replayed.manifest();
  inherited_runs_ = replayed.runs();
  for (const auto& file : replayed.files()) inherited_files_.push_back(file->path());
}

std::shared_ptr<Journal> WorkArea::DraftSuccessor() {
  const auto active = journal_.active();
  return active->is_durable() ? Journal::Successor(layout_, *active) : Journal::Temporary();
}

void WorkArea::NoteUnused(const Journal& successor) {
  if (successor.is_durable()) remains_.spent.emplace_back(NameOf(successor.path()));
}

std::vector<JournalRun> WorkArea::FrozenRuns() const {
  std::vector<JournalRun> runs = inherited_runs_;
  for (const auto& file : journal_.frozen()) {
    if (file->is_durable()) std::ranges::copy(file->runs(), std::back_inserter(runs));
  }
  return runs;
}

std::shared_ptr<Journal> WorkArea::DraftFirstFile(const Manifest& base) {
  auto draft = Journal::Draft(layout_, base, journal_.active().get());
  layout_.storage->SyncDirectory(layout_.Hidden());
  // Before the first commit, the hidden folder itself may be new.
  if (base.lineage.commit == 0) layout_.storage->SyncDirectory(layout_.Root());
  return draft;
}

void WorkArea::NoteFirstFile(std::shared_ptr<Journal> first, std::optional<Manifest> base) {
  std::vector<std::string> paths = std::exchange(inherited_files_, {});
  for (auto& file : journal_.ReplaceFrozen(std::move(first))) {
    paths.push_back(file->path());
    replaced_files_.push_back(std::move(file));
  }
  for (const std::string& path : paths) {
    if (IsLaterJournalFile(NameOf(path))) remains_.spent.emplace_back(NameOf(path));
  }
  inherited_runs_.clear();
  journal_base_ = std::move(base);
  budget_.NoteStored();
}

void WorkArea::RemoveJournal(bool lowers_marker) {
  Verify();
  if (can_announce_.exchange(false) && lowers_marker) LowerMarker(layout_);
  tenure_->Change([&] {
    if (journal_base_) layout_.storage->Remove(layout_.Hidden(kJournalName));
    NoteFirstFile(nullptr, std::nullopt);
  });
  layout_.storage->SyncDirectory(layout_.Hidden());
}

void WorkArea::PrepareMarker() {
  try {
    if (journal_base_ && !can_announce_.exchange(true)) DraftMarker(layout_, false);
  } catch (const Error&) {  // A full disk must not keep out the change that would free some.
  }
}

void WorkArea::AnnounceCommit() noexcept {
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

}  // namespace seqfs
