// How a Session journals, folds and commits.

#include "container/base/path.h"
#include "container/commit/fold.h"
#include "container/commit/publish.h"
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

void Session::SetEditor(std::shared_ptr<Journal> journal, Serial last_serial) {
  editor_.reset();
  if (journal) editor_.emplace(*tree_, journal, last_serial);
  can_edit_ = journal != nullptr;
  journal_ = std::move(journal);
  wants_fold_ = false;
  fold_backoff_ = 0;
}

void Session::StartEditing() {
  RefuseIfReadOnly();
  if (tree_->base().source() == Snapshot::Source::kIndex) {
    // From now on the catalog pins the names, so it needs them all.
    RebuildLocked(NeedsScanError("the first change"));
  }
  why_read_only_ = tree_->base().WhyNotEditable();
  RefuseIfReadOnly();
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

void Session::SweepQuietly() const {
  try {
    Sweep(layout_, NeededManifests());
  } catch (const Error&) {  // The next fold or commit tries again.
  }
}

bool Session::IsDurable() const {
  return options_.access != Access::kBatch || layout_.storage->Stat(layout_.Hidden(kJournalName));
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
    Sweep(layout_, NeededManifests());
    folded = seqfs::Fold(*tree_, true);
    tree_->PinOrphans();
    journal =
        is_durable ? Journal::Draft(layout_, folded.snapshot->manifest()) : Journal::Temporary();
    if (is_durable) {
      layout_.storage->SyncDirectory(layout_.Hidden());
      if (!committed_) layout_.storage->SyncDirectory(layout_.Root());
    }
  } catch (...) {
    SweepQuietly();
    throw;
  }
  try {
    if (is_durable) Journal::Install(layout_);
  } catch (const Error& error) {
    // Nobody knows which journal a restart will find, so neither may take more.
    AddFault(error.what());
    why_read_only_ = "its journal could not be replaced; check the disk, then mount it again";
    is_stuck_ = true;
    throw;
  }
  journaled_ = folded.snapshot->manifest();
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
}

uint64_t Session::JournalSize() {
  const std::shared_lock lock(tree_mutex_);
  return journal_ ? journal_->size() : 0;
}

void Session::MarkFinishing() {
  if (lock_) lock_->MarkFinishing();
  is_finishing_ = true;
}

void Session::CarryOutIntent(const Intent& intent) {
  // Both files are locked while one replaces the other.
  std::unique_ptr<WriterLock> next;
  const absl::Cleanup take_over = [&] {
    if (next) lock_ = std::move(next);
  };
  CarryOut(layout_, intent, [&](const std::string& replacement) {
    next = layout_.storage->TryLock(replacement);
    if (next && is_finishing_) next->MarkFinishing();
  });
}

void Session::Commit() {
  {
    const std::lock_guard writing(write_mutex_);
    if (!journaled_ || !lock_) return;
    // If every change was refused, a container that seqfs has never written to stays that way.
    if (is_finishing_ && !committed_ && started_journal_ && tree_->change_count() == 0) {
      return DiscardLocked();
    }
  }
  CommitAdjusted([](auto snapshot) { return snapshot; });
}

void Session::CommitAdjusted(
    const std::function<std::shared_ptr<Snapshot>(std::shared_ptr<Snapshot>)>& adjust) {
  const std::lock_guard writing(write_mutex_);
  RefuseIfReadOnly();
  Folded folded;
  Publication publication;
  try {
    EndStream();
    Sweep(layout_, NeededManifests());
    folded = seqfs::Fold(*tree_, false);
    publication = PreparePublication(*adjust(folded.snapshot), NeededManifests());
    tree_->PinOrphans();
  } catch (...) {
    SweepQuietly();
    throw;
  }
  {
    const std::lock_guard lock(tree_mutex_);
    try {
      InstallIntent(layout_);
      CarryOutIntent(publication.intent);
    } catch (const Error&) {
      can_edit_ = false;
      is_stuck_ = true;
      why_read_only_ = "a commit was cut short; it is finished when the container is next opened";
      throw;
    }
    committed_ = publication.snapshot->manifest();
    journaled_.reset();
    has_own_names_ = true;
    tree_->Rebase(std::move(publication.snapshot), folded.homes);
    SetEditor(nullptr);
  }
  SweepQuietly();
}

void Session::DiscardLocked() {
  stream_.reset();
  can_edit_ = false;
  if (!lock_ || !layout_.storage->Stat(layout_.Hidden())) return;
  if (is_stuck_) RefuseIfReadOnly();
  layout_.storage->Remove(layout_.Hidden(kJournalName));
  layout_.storage->SyncDirectory(layout_.Hidden());
  journaled_.reset();
  Sweep(layout_, NeededManifests());
  if (layout_.storage->List(layout_.Hidden()).empty()) layout_.storage->Remove(layout_.Hidden());
}

void Session::Discard() {
  const std::lock_guard writing(write_mutex_);
  DiscardLocked();
  why_read_only_ = "its changes were discarded; open it again";
}

}  // namespace seqfs
