#include "container/core/tree_writer.h"

#include <cmath>

#include "container/base/fail.h"

namespace seqfs {
namespace {

using namespace std::chrono_literals;

// These bound the memory that changes take.
constexpr uint64_t kFoldFiles = 100'000;
constexpr uint64_t kFoldRecords = 1'000'000;

double Share(uint64_t amount, uint64_t limit) {
  return static_cast<double>(amount) / static_cast<double>(std::max<uint64_t>(limit, 1));
}

// A writer that keeps ahead of a fold would use ever more memory and disk. So it is slowed by a
// pause after each change, which starts at nothing and doubles up to a limit.
std::chrono::microseconds PauseFor(double memory_share, double journal_share, uint64_t written) {
  constexpr double kFreeJournals = 2;
  constexpr std::chrono::duration<double, std::micro> kLongestPause = 25ms;
  const auto growth = [](double excess) { return std::exp2(std::clamp(excess, 0.0, 32.0)) - 1; };
  const auto pause = 10us * growth(10 * (memory_share - 1)) +
                     1ms * Share(written, kMiB) * growth(journal_share - kFreeJournals);
  return std::chrono::duration_cast<std::chrono::microseconds>(std::min(pause, kLongestPause));
}

uint64_t StagedSize(const Manifest& manifest) {
  uint64_t size = 0;
  for (const PartInfo& part : manifest.parts) size += part.is_staged ? part.weight : 0;
  return size;
}

}  // namespace

std::unique_lock<std::shared_mutex> TreeWriter::LockWhenReady(absl::FunctionRef<void()> get_ready) {
  while (true) {
    condition_.RefuseIfReadOnly();
    if (work_.journal().has_failed_sync()) {
      Fail(EIO, "{}: an earlier sync failed; check the disk, then unmount",
           reader_.snapshot()->layout().path);
    }
    if (auto lock = reader_.LockTree(); editor_ && !work_.was_disturbed()) return lock;
    get_ready();
  }
}

std::chrono::microseconds TreeWriter::NoteEdit(uint64_t journal_size_before) {
  const Backlog& backlog = editor_->backlog();
  const uint64_t size = editor_->journal().size();
  const double memory_share = std::max(Share(tree_.changed_count(), kFoldFiles),
                                       Share(editor_->journal().count(), kFoldRecords));
  // A file that is still growing would only be copied again and again.
  const double journal_share =
      Share(size + std::min(backlog.freed_size(), staged_size_),
            fold_size_ + backlog.copied_size() + 2 * backlog.growing_size());
  is_fold_due_ = memory_share >= 1 || journal_share >= 1 ||
                 (backlog.freed_size() > 0 && work_.budget().is_short());
  if (state_ != State::kStoring) return {};
  return PauseFor(memory_share, journal_share, size - journal_size_before);
}

void TreeWriter::OpenLocked(Serial last_serial) {
  const auto journal = work_.journal().active();
  editor_.emplace(tree_, journal, last_serial,
                  [this, is_durable = journal->is_durable()](uint64_t size) {
                    if (is_durable) work_.budget().Admit(size);
                  });
  staged_size_ = StagedSize(tree_.snapshot().manifest());
  is_fold_due_ = false;
  state_ = State::kOpen;
}

void TreeWriter::CloseLocked() {
  work_.journal().Activate(nullptr);
  editor_.reset();
  is_fold_due_ = false;
  state_ = State::kClosed;
}

void TreeWriter::Open(Serial last_serial) {
  const auto lock = reader_.LockTree();
  OpenLocked(last_serial);
}

void TreeWriter::FreezeTree(std::unique_lock<std::shared_mutex> lock) {
  const auto frozen = tree_.Freeze();
  frozen_change_count_ = frozen->change_count;
  work_.budget().NoteFreeze();
  if (work_.journal().active()) {
    OpenLocked(kRootSerial);
    state_ = State::kStoring;
  } else {
    CloseLocked();
  }
  lock.unlock();
  tree_.ReleaseFrozen(*frozen);
}

void TreeWriter::Freeze(const std::shared_ptr<Journal>& successor) {
  auto lock = reader_.LockTree();
  tree_.PrepareFreeze();
  if (successor) work_.journal().active()->HandOverTo(*successor);
  work_.journal().Activate(successor);
  FreezeTree(std::move(lock));
}

bool TreeWriter::FreezeIfUnchanged() {
  auto lock = reader_.LockTree();
  // Only a later file of the journal can stay when the first is replaced.
  const Journal& active = editor_->journal();
  if (!IsLaterJournalFile(NameOf(active.path())) || !active.runs().empty() || active.has_failed()) {
    return false;
  }
  tree_.PrepareFreeze();  // The tree may still hold what was replayed from the files before it.
  FreezeTree(std::move(lock));
  return true;
}

bool TreeWriter::CloseIfUnchanged() {
  const auto lock = reader_.LockTree();
  if (tree_.change_count() != frozen_change_count_) return false;
  CloseLocked();
  return true;
}

void TreeWriter::Close() {
  const auto lock = reader_.LockTree();
  stream_.reset();
  CloseLocked();
}

void TreeWriter::NoteStoringEnded() {
  const auto lock = reader_.LockTree();
  staged_size_ = StagedSize(tree_.snapshot().manifest());
  if (state_ == State::kStoring) state_ = State::kOpen;
}

std::optional<uint64_t> TreeWriter::Stream(Editor& editor, NodeId directory, std::string_view path,
                                           Attributes attributes, std::string& content) {
  if (editor.journal().is_durable()) return std::nullopt;
  if (!stream_) stream_.emplace(tree_.base()->shared_snapshot());
  attributes.size = content.size();
  auto key = content.size() <= kLargeValue ? stream_->NextKey(path) : std::nullopt;
  const auto admitted = key ? editor.Admit(directory, NameOf(path), attributes) : std::nullopt;
  if (!admitted) return std::nullopt;
  absl::Cleanup give_up = [&] { AbandonStreamLocked(); };
  stream_->Add(path, std::move(*key), *admitted, std::move(content));
  std::move(give_up).Cancel();
  return admitted->inode;
}

void TreeWriter::EndStream() {
  const auto lock = reader_.LockTree();
  if (!stream_) return;
  absl::Cleanup give_up = [&] { AbandonStreamLocked(); };
  tree_.ReplaceBase(tree_.base()->Over(stream_->Finish()));
  std::move(give_up).Cancel();
  stream_.reset();
}

void TreeWriter::AbandonStream() {
  const auto lock = reader_.LockTree();
  if (stream_) AbandonStreamLocked();
}

void TreeWriter::AbandonStreamLocked() {
  stream_.reset();
  condition_.StopWriting("a file of this batch could not be stored");
}

}  // namespace seqfs
