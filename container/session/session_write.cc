// How a Session journals and folds.

#include "container/base/path.h"
#include "container/commit/fold.h"
#include "container/commit/kept.h"
#include "container/commit/sweep.h"
#include "container/session/session.h"

namespace seqfs {
namespace {

// These bound the memory that changes take.
constexpr uint64_t kFoldFiles = 100'000;
constexpr uint64_t kFoldRecords = 1'000'000;

}  // namespace

void Session::RefuseIfReadOnly() const {
  if (why_read_only_.empty()) return;
  Fail(EROFS, "{}: cannot be written to, because {}", layout_.path, why_read_only_);
}

void Session::RefuseIfFolderOfContainers() const {
  if (is_folder_of_containers_) Fail(EROFS, "{}: {}", layout_.path, kFolderOfContainers);
}

void Session::SetEditor(std::shared_ptr<Journal> journal, Serial last_serial) {
  editor_.reset();
  if (journal) editor_.emplace(*tree_, journal, last_serial);
  can_edit_ = journal != nullptr;
  journal_ = std::move(journal);
  wants_fold_ = false;
  fold_backoff_ = 0;
}

// From the first change on the catalog pins the names, so it needs them all.
void Session::NeedCatalog() {
  if (tree_->base().source() != Snapshot::Source::kIndex) return;
  RebuildLocked(NeedsScanError("the first change"));
  why_read_only_ = WhyNotEditableLocked();
  RefuseIfReadOnly();
}

void Session::StartEditing() {
  RefuseIfReadOnly();
  NeedCatalog();
  FoldLocked();
  started_journal_ = true;
}

void Session::NoteEdit() {
  // A file that is still growing would only be copied again and again.
  const uint64_t size = journal_->size();
  wants_fold_ =
      size >= fold_backoff_ && (size >= options_.fold_size + 2 * editor_->growing_size() ||
                                tree_->changed_count() + tree_->shadowed().size() >= kFoldFiles ||
                                journal_->count() >= kFoldRecords);
}

std::vector<const Manifest*> Session::NeededManifests() const {
  std::vector<const Manifest*> manifests;
  if (committed_) manifests.push_back(&*committed_);
  if (journaled_) manifests.push_back(&*journaled_);
  return manifests;
}

void Session::VerifyTenure() {
  is_disturbed_ = true;
  tenure_->Verify(journal_ ? journal_->durable_size() : 0);
  is_disturbed_ = false;
}

std::optional<std::string> Session::Locate() {
  const std::lock_guard writing(write_mutex_);
  if (!tenure_) return std::nullopt;
  // What a failed commit has left behind would pass for another program's work.
  if (!is_stuck_) VerifyTenure();
  return tenure_->CurrentPath();
}

// Before anything is staged there.
void Session::PrepareHiddenFolder() {
  VerifyTenure();
  TightenHiddenFolder(layout_);
  DropHiddenSidecars(layout_);
  if (!findings_.leftovers.empty()) {
    // The leftovers themselves go last, since they are what keeps a sweep from the others.
    std::vector<std::string> names = UnneededNames(layout_, NeededManifests());
    for (const std::string& name : findings_.leftovers) {
      if (layout_.storage->Stat(layout_.Hidden(name))) names.push_back(name);
    }
    try {
      Log(fmt::format("{}: the leftovers in its hidden folder are moved to {}", layout_.path,
                      SetAside(layout_, names)));
    } catch (const Error&) {
      tenure_->Remember();  // Some of them may have been moved.
      throw;
    }
    tenure_->Remember();
    findings_.leftovers.clear();
  }
  Sweep(layout_, NeededManifests());
}

std::shared_ptr<Snapshot> Session::WithJournalRuns(const Snapshot& folded) const {
  Manifest manifest = folded.manifest();
  for (const JournalRun& run : replayed_runs_) manifest.lineage.AddRun(run);
  if (const auto run = journal_ ? journal_->run() : std::nullopt) manifest.lineage.AddRun(*run);
  return std::make_shared<Snapshot>(folded.files(), std::move(manifest), folded.catalog(),
                                    folded.source());
}

void Session::SweepQuietly() const {
  if (is_disturbed_ || !findings_.leftovers.empty()) return;
  try {
    Sweep(layout_, NeededManifests());
  } catch (const Error&) {  // The next fold or commit tries again.
  }
}

// A batch that finds a journal has to carry it on.
bool Session::IsDurable() const {
  return options_.access != Access::kBatch || (journal_ && journal_->durable_size() > 0);
}

std::optional<uint64_t> Session::Stream(NodeId directory, std::string_view path,
                                        Attributes attributes, std::string& content) {
  attributes.size = content.size();
  return Edit([&](Editor& editor) -> std::optional<uint64_t> {
    if (!stream_ && IsDurable()) return std::nullopt;
    if (!stream_) stream_.emplace(tree_->shared_base());
    auto key = content.size() <= kLargeValue ? stream_->NextKey(path) : std::nullopt;
    const auto admitted = key ? editor.Admit(directory, NameOf(path), attributes) : std::nullopt;
    if (!admitted) return std::nullopt;
    absl::Cleanup give_up = [&] { AbandonStream(); };
    stream_->Add(path, std::move(*key), *admitted, std::move(content));
    std::move(give_up).Cancel();
    return admitted->inode;
  });
}

// Its files exist nowhere else, so the batch must not be committed without them.
void Session::AbandonStream() {
  stream_.reset();
  can_edit_ = false;
  why_read_only_ = "a file of this batch could not be stored";
}

// A fold has to follow, since a new directory does not look for children in the base.
void Session::EndStream() {
  if (!stream_) return;
  absl::Cleanup give_up = [&] { AbandonStream(); };
  auto snapshot = stream_->Finish();
  std::move(give_up).Cancel();
  stream_.reset();
  journaled_ = snapshot->manifest();
  const std::lock_guard lock(tree_mutex_);
  tree_->ReplaceBase(std::move(snapshot));
}

void Session::FoldLocked() {
  const bool is_durable = IsDurable();
  Folded folded;
  std::shared_ptr<Journal> journal;
  try {
    EndStream();
    PrepareHiddenFolder();
    folded = seqfs::Fold(*tree_, true);
    folded.snapshot = WithJournalRuns(*folded.snapshot);
    OpenMovableParts(*folded.snapshot);
    tree_->PinOrphans();
    journal =
        is_durable ? Journal::Draft(layout_, folded.snapshot->manifest()) : Journal::Temporary();
    if (is_durable) {
      layout_.storage->SyncDirectory(layout_.Hidden());
      if (!committed_) layout_.storage->SyncDirectory(layout_.Root());
    }
    VerifyTenure();
  } catch (...) {
    SweepQuietly();
    throw;
  }
  try {
    if (is_durable) Journal::Install(layout_);
    tenure_->Remember();
  } catch (const Error& error) {
    // Nobody knows which journal a restart will find, so neither may take more.
    AddFault(error.what());
    why_read_only_ = "its journal could not be replaced; check the disk, then mount it again";
    is_stuck_ = true;
    throw;
  }
  if (is_durable) PrepareMarker();
  journaled_ = folded.snapshot->manifest();
  replayed_runs_.clear();
  has_own_names_ = true;
  {
    const std::lock_guard lock(tree_mutex_);
    tree_->Rebase(std::move(folded.snapshot), folded.homes);
    SetEditor(std::move(journal));
  }
  SweepQuietly();
}

void Session::Fold() {
  const std::lock_guard writing(write_mutex_);
  wants_fold_ = false;
  if (!can_edit_ || journal_->has_failed()) return;
  fold_backoff_ = 2 * journal_->size();  // In case it fails.
  FoldLocked();
}

void Session::Sync() {
  std::shared_ptr<Journal> journal;
  {
    const std::shared_lock lock(tree_mutex_);
    journal = journal_;
  }
  if (journal) journal->Sync();
  if (is_stuck_) Fail(EIO, "{}: an earlier failure has left it unwritable", layout_.path);
  // A sync proves nothing of a journal that is no longer in the container.
  if (!tenure_ || tenure_->IsUndisturbed(journal ? journal->durable_size() : 0)) return;
  const std::lock_guard writing(write_mutex_);
  VerifyTenure();
}

uint64_t Session::JournalSize() {
  const std::shared_lock lock(tree_mutex_);
  return journal_ ? journal_->size() : 0;
}

}  // namespace seqfs
