#include "container/journal/journal.h"

#include "container/base/fail.h"
#include "container/base/hash.h"
#include "container/storage/archive.h"
#include "container/storage/buffered_file.h"

namespace seqfs {
namespace {

constexpr std::string_view kDraftName = "journal.new";
constexpr uint64_t kRemovalRoom = 128 * kKiB;

// A copy of the container has a hard link to the journal, and must not get our changes.
void Unshare(const Layout& layout, const JournalReader& reader) {
  Storage& storage = *layout.storage;
  storage.Remove(layout.Hidden(kDraftName));
  const auto own = storage.Create(layout.Hidden(kDraftName), layout.FileOwner());
  CopyFile(Excerpt(*storage.Open(layout.Hidden(kJournalName)), {0, reader.End().size()}), *own);
  own->Sync();
  Journal::Install(layout);
}

}  // namespace

Journal::Journal(std::shared_ptr<WritableFile> file, Sealer sealer, const std::string& path,
                 bool durable)
    : file_(std::move(file)),
      data_(std::make_shared<JournalFile>(file_, sealer.id(), path)),
      path_(path),
      durable_(durable),
      sealer_(sealer),
      lookback_{sealer.count()},
      run_{sealer.id()} {}

std::shared_ptr<Journal> Journal::Draft(const Layout& layout, const Manifest& base) {
  std::string bytes;
  Sealer sealer(kJournalName, bytes);
  const std::string manifest = Pack(base);
  while (sealer.count() < kManifestRecords) sealer.Seal(manifest, {}, bytes);
  const auto file = layout.storage->Create(layout.Hidden(kDraftName), layout.FileOwner());
  file->WriteAt(0, bytes);
  file->Sync();
  return std::make_shared<Journal>(file, sealer, layout.Hidden(kJournalName), true);
}

void Journal::Install(const Layout& layout) {
  layout.storage->Rename(layout.Hidden(kDraftName), layout.Hidden(kJournalName));
  layout.storage->SyncDirectory(layout.Hidden());
}

std::shared_ptr<Journal> Journal::Resume(const Layout& layout, const JournalReader& reader) {
  const std::string path = layout.Hidden(kJournalName);
  if (layout.storage->Stat(path).value_or(Attributes{}).links > 1) Unshare(layout, reader);
  const auto file = layout.storage->OpenForWriting(path);
  // Synced, or records from beyond the cut could come back and pass for later ones.
  if (file->Size() > reader.End().size()) file->Truncate(reader.End().size());
  file->Sync();
  layout.storage->SyncDirectory(layout.Hidden());
  auto journal = std::make_shared<Journal>(file, reader.End(), path, true);
  // A copy of the journal may be continued elsewhere, with other changes.
  journal->run_.id = RandomNumber();
  return journal;
}

std::shared_ptr<Journal> Journal::Temporary() {
  return std::make_shared<Journal>(std::make_shared<BufferedFile>(TemporaryFile()),
                                   Sealer(RandomNumber(), 0, kManifestRecords), "a temporary file",
                                   false);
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
  if (durable_ && !is_removal) ReserveUpTo(span.end() + kRemovalRoom + 32 * after.count());
  file_->WriteAt(sealer_.size(), record_);
  sealer_ = after;
  lookback_.previous_subject = change.kind == Change::Kind::kBind ? 0 : change.subject;
  lookback_.previous_replaced = change.replaced;
  return span;
}

JournalData Journal::Append(const Change& change, bool is_removal) {
  const std::lock_guard lock(mutex_);
  RefuseIfFailed();
  needs_sync_ = durable_;
  if (run_.end == 0 && run_.id != sealer_.id()) {
    std::string id;
    AppendU64(id, run_.id);
    Write({.data = id}, is_removal);
  }
  const Span record = Write(change, is_removal);
  run_.end = sealer_.count();
  return {data_, record};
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

uint64_t Journal::size() const {
  const std::lock_guard lock(mutex_);
  return sealer_.size();
}

uint64_t Journal::count() const {
  const std::lock_guard lock(mutex_);
  return sealer_.count();
}

std::optional<JournalRun> Journal::run() const {
  const std::lock_guard lock(mutex_);
  return durable_ && run_.end != 0 ? std::optional(run_) : std::nullopt;
}

bool Journal::has_failed() const {
  const std::lock_guard lock(mutex_);
  return has_failed_;
}

}  // namespace seqfs
