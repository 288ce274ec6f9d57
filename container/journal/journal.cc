#include "container/journal/journal.h"

#include "container/base/fail.h"
#include "container/base/hash.h"
#include "container/storage/archive.h"
#include "container/storage/buffered_file.h"

namespace seqfs {
namespace {

constexpr uint64_t kRemovalRoom = 128 * kKiB;

// Appends the header and the start records of a new file to `bytes`.
Sealer SealStart(std::string_view start, std::string& bytes) {
  Sealer sealer(kJournalName, bytes);
  while (sealer.count() < kStartRecords) sealer.Seal(start, {}, bytes);
  return sealer;
}

// A copy of the container has a hard link to the file, and must not get our changes.
void Unshare(const Layout& layout, const JournalReader& reader) {
  Storage& storage = *layout.storage;
  const std::string draft = layout.Hidden(kJournalDraftName);
  storage.Remove(draft);
  const auto own = storage.Create(draft, layout.FileOwner());
  CopyFile(Excerpt(*storage.Open(reader.path()), {0, reader.End().size()}), *own);
  own->Sync();
  storage.Rename(draft, reader.path());
}

}  // namespace

Journal::Journal(std::shared_ptr<WritableFile> file, Sealer sealer, std::string path)
    : file_(std::move(file)),
      path_(std::move(path)),
      id_(sealer.id()),
      data_(std::make_shared<JournalFile>(file_, id_, name_in_messages())),
      sealer_(sealer),
      lookback_{sealer.count()},
      run_{id_} {}

std::shared_ptr<Journal> Journal::Draft(const Layout& layout, const Manifest& base,
                                        const Journal* successor) {
  std::string bytes;
  Sealer sealer = SealStart(Pack(base), bytes);
  if (successor != nullptr) {
    const Change hand_over{.kind = Change::Kind::kContinue, .successor = successor->id_};
    // Both copies are synced with the start, so the loss of one is damage and not a torn tail.
    const std::string body = Pack(Lookback{sealer.count() + 2}, hand_over);
    for (int copies = 0; copies < 2; ++copies) sealer.Seal(body, {}, bytes);
  }
  const auto file = layout.storage->Create(layout.Hidden(kJournalDraftName), layout.FileOwner());
  file->WriteAt(0, bytes);
  file->Sync();
  return std::make_shared<Journal>(file, sealer, layout.Hidden(kJournalName));
}

void Journal::Install(const Layout& layout) {
  layout.storage->Rename(layout.Hidden(kJournalDraftName), layout.Hidden(kJournalName));
  layout.storage->SyncDirectory(layout.Hidden());
}

std::shared_ptr<Journal> Journal::Successor(const Layout& layout, const Journal& predecessor) {
  std::string bytes;
  const Sealer sealer = SealStart(Pack(predecessor.id_), bytes);
  const std::string draft = layout.Hidden("successor.new");
  const std::string path = layout.Hidden(JournalFileName(sealer.id()));
  const auto file = layout.storage->Create(draft, layout.FileOwner());
  file->WriteAt(0, bytes);
  file->Sync();
  layout.storage->Rename(draft, path);
  layout.storage->SyncDirectory(layout.Hidden());
  // It is opened again, so that messages give its name.
  return std::make_shared<Journal>(layout.storage->OpenForWriting(path), sealer, path);
}

std::shared_ptr<Journal> Journal::Resume(const Layout& layout, const JournalReader& reader) {
  const std::string& path = reader.path();
  if (layout.storage->Stat(path).value_or(Attributes{}).links > 1) Unshare(layout, reader);
  const auto file = layout.storage->OpenForWriting(path);
  // Synced, or records from beyond the cut could come back and pass for later ones.
  if (file->Size() > reader.End().size()) file->Truncate(reader.End().size());
  file->Sync();
  layout.storage->SyncDirectory(layout.Hidden());
  auto journal = std::make_shared<Journal>(file, reader.End(), path);
  journal->earlier_runs_ = reader.runs();
  // A copy of the journal may be continued elsewhere, with other changes.
  journal->run_.id = RandomNumber();
  return journal;
}

std::shared_ptr<Journal> Journal::Temporary() {
  std::string bytes;
  const Sealer sealer = SealStart({}, bytes);
  const auto file = std::make_shared<BufferedFile>(TemporaryFile());
  file->WriteAt(0, bytes);
  return std::make_shared<Journal>(file, sealer, "");
}

void Journal::RefuseIfFailed() const {
  if (has_failed_) Fail(EIO, "{}: an earlier sync failed; check the disk, then unmount", path_);
}

void Journal::ReserveUpTo(uint64_t end) {
  if (end <= reserved_) return;
  const uint64_t start = std::max(reserved_, sealer_.size());
  // In growing steps, so that it rarely costs a call.
  uint64_t step = std::min(end / 2, 16 * kMiB);
  try {
    file_->Reserve({start, end + step - start});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNoSpace) throw;
    step = 0;
    file_->Reserve({start, end - start});
  }
  reserved_ = end + step;
}

Span Journal::Write(const Change& change, bool is_removal) {
  head_.clear();
  Packer{head_}(lookback_, change);
  record_.clear();
  Sealer after = sealer_;
  const Span span = after.Seal(head_, change.data, record_);
  if (is_durable() && !is_removal) ReserveUpTo(span.end() + kRemovalRoom + 32 * after.count());
  file_->WriteAt(sealer_.size(), record_);
  sealer_ = after;
  lookback_.previous_subject = change.kind == Change::Kind::kBind ? 0 : change.subject;
  lookback_.previous_replaced = change.replaced;
  return span;
}

JournalData Journal::Append(const Change& change, bool is_removal) {
  const std::lock_guard lock(mutex_);
  RefuseIfFailed();
  needs_sync_ = is_durable();
  if (run_.end == 0 && run_.id != id_) {
    std::string id;
    AppendU64(id, run_.id);
    Write({.data = id}, is_removal);
  }
  const Span record = Write(change, is_removal);
  run_.end = sealer_.count();
  return {data_, record};
}

void Journal::HandOverTo(const Journal& successor) {
  const std::lock_guard lock(mutex_);
  const Change hand_over{.kind = Change::Kind::kContinue, .successor = successor.id_};
  needs_sync_ = is_durable();
  Write(hand_over, true);
  try {
    Write(hand_over, true);
  } catch (const Error&) {  // The second copy is only a guard against damage to the first.
  }
}

void Journal::Sync() {
  const std::lock_guard one_at_a_time(sync_mutex_);
  std::unique_lock lock(mutex_);
  RefuseIfFailed();
  if (!std::exchange(needs_sync_, false)) return;
  const uint64_t count = sealer_.count();
  lock.unlock();
  try {
    file_->Sync();
  } catch (const Error&) {
    lock.lock();
    has_failed_ = true;
    throw;
  }
  lock.lock();
  lookback_.synced_records = count;
  try {
    Write({}, true);
  } catch (const Error&) {  // The data is safe without the mark.
  }
}

void Journal::GiveBackRoom() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(reserved_, 0) != 0) file_->Truncate(sealer_.size());
}

uint64_t Journal::size() const {
  const std::lock_guard lock(mutex_);
  return sealer_.size();
}

uint64_t Journal::count() const {
  const std::lock_guard lock(mutex_);
  return sealer_.count();
}

std::vector<JournalRun> Journal::runs() const {
  const std::lock_guard lock(mutex_);
  std::vector<JournalRun> runs = earlier_runs_;
  if (run_.end != 0) runs.push_back(run_);
  return runs;
}

bool Journal::IsInPlace(Storage& storage) const {
  if (!is_durable()) return true;
  const uint64_t appended = size();
  const auto found = storage.Stat(path_);
  const uint64_t inode = file_->InodeNumber();
  return found && found->size >= appended && (inode == 0 || inode == found->inode);
}

bool Journal::has_failed() const {
  const std::lock_guard lock(mutex_);
  return has_failed_;
}

}  // namespace seqfs
