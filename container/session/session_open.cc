// How a Session opens, recovers and rebuilds its names.

#include <algorithm>

#include "container/base/observer.h"
#include "container/commit/create.h"
#include "container/commit/stage.h"
#include "container/session/session.h"
#include "container/session/storage_for.h"
#include "container/session/writer_lock.h"
#include "container/storage/location.h"
#include "container/tree/replay.h"

namespace seqfs {
namespace {

constexpr size_t kMaxLinesOfAKind = 20;

void LogSome(const std::vector<std::string>& lines, std::string_view lead = {}) {
  for (size_t i = 0; i < std::min(lines.size(), kMaxLinesOfAKind); ++i) {
    Log(fmt::format("{}{}", lead, lines[i]));
  }
  if (lines.size() > kMaxLinesOfAKind) {
    Log(fmt::format("and {} more like that", lines.size() - kMaxLinesOfAKind));
  }
}

// Differs after every fold and every step of a commit that matters to a reader.
std::string Generation(const Layout& layout) {
  std::string generation;
  for (const std::string& path :
       {layout.IntentPath(), layout.Hidden(kManifestName), layout.Hidden(kJournalName)}) {
    const Attributes found = layout.storage->Stat(path).value_or(Attributes{});
    generation +=
        path == layout.Hidden(kJournalName) ? Pack(found.inode) : Pack(found.inode, found.mtime);
  }
  return generation;
}

void CheckHiddenFolder(const Layout& layout) {
  try {
    layout.storage->Stat(layout.Hidden(kManifestName));
  } catch (const Error& error) {
    if (error.code() != EACCES) throw;
    Fail(EACCES, "{}: no permission to read it; its owner has to share it along with {}",
         layout.Hidden(), NameOf(layout.path));
  }
}

// Even root takes a container without write permission as one that is not meant to change.
std::string WhyNotWritable(const Layout& layout) {
  if (layout.storage->IsRemote()) return "it is remote";
  if ((layout.access.mode & S_IWUSR) == 0 || !layout.storage->CanWrite(layout.path)) {
    return "there is no permission to write to it";
  }
  if (!layout.storage->CanWrite(layout.Root()))
    return "there is no permission to write to its folder";
  return {};
}

// On a server it may be there and yet out of sight, as behind a signed URL.
bool LacksHiddenFolder(const Loaded& loaded) {
  const Layout& layout = loaded.snapshot->layout();
  const Manifest& manifest = loaded.snapshot->manifest();
  return layout.storage->IsRemote() && !manifest.model.Find(kCreatorMetadataName).empty() &&
         !layout.storage->Stat(layout.Hidden(kManifestName)) && !loaded.journal &&
         std::any_of(manifest.parts.begin(), manifest.parts.end(),
                     [](const PartInfo& part) { return part.length > part.header.size; });
}

}  // namespace

Session::Session(const std::string& path, OpenOptions options, Purpose purpose)
    : options_(std::move(options)),
      cache_(std::make_shared<Cache>(options_.cache_size)),
      purpose_(purpose) {
  if (options_.create || options_.access > Access::kWriteIfPossible) RequireLocal(path);
  const auto storage = options_.storage ? options_.storage : StorageFor(path, cache_);
  if (options_.create) CreateIfMissing(storage, path, *options_.create);
  layout_ = Layout::Discover(storage, path);
  CheckHiddenFolder(layout_);
  const bool wants_to_write = options_.access != Access::kRead;
  why_read_only_ = wants_to_write ? WhyNotWritable(layout_) : "it was opened for reading";
  if (why_read_only_.empty()) {
    LoadAsWriter();
  } else {
    LoadAsReader();
  }
  if (why_read_only_.empty() || !wants_to_write) return;
  if (options_.access != Access::kWriteIfPossible) RefuseIfReadOnly();
  Log(fmt::format("{}: read-only, because {}", layout_.path, why_read_only_));
  lock_.reset();
}

void Session::LoadAsReader() {
  // A writer may fold or commit meanwhile. Then what was read is a mixture, and is read again.
  for (int tries = 0;; ++tries) {
    if (layout_.storage->WriterOf(layout_.path) == Writer::kFinishing) AwaitWriter(layout_);
    const std::string before = Generation(layout_);
    const auto is_stable = [&] { return tries == 20 || Generation(layout_) == before; };
    try {
      Layout view = layout_;
      const auto intent = ReadIntent(layout_);
      if (intent) view.storage = PreviewOf(layout_, *intent);
      has_unfinished_commit_ = intent.has_value();
      Loaded loaded = Load(std::move(view), options_, cache_,
                           layout_.storage->IsRemote() && purpose_ == Purpose::kUse);
      if (is_stable()) return Adopt(std::move(loaded));
    } catch (const Error&) {
      if (is_stable()) throw;
    }
  }
}

void Session::LoadAsWriter() {
  lock_ = LockForWriting(layout_);
  if (const auto intent = ReadIntent(layout_)) CarryOutIntent(*intent);
  Adopt(Load(layout_, options_, cache_));
}

void Session::Adopt(Loaded loaded) {
  const bool is_repair = purpose_ == Purpose::kRepair;
  if (is_repair && loaded.journal_is_stranded) {
    loaded.snapshot = StoredSnapshot(loaded.snapshot->site(), loaded.journal->manifest());
    loaded.journal_is_stranded = false;
  }
  layout_.access = loaded.snapshot->layout().access;
  committed_ = std::move(loaded.committed);
  if (loaded.journal) journaled_ = loaded.journal->manifest();
  has_own_names_ = committed_ || (loaded.journal && !loaded.journal_is_stranded);
  tree_ = std::make_unique<Tree>(loaded.snapshot);
  LogSome(loaded.strays, "skipped ");
  if (purpose_ == Purpose::kUse) LogSome(DescribeGaps(*loaded.snapshot));
  if (LacksHiddenFolder(loaded)) {
    Log(layout_.path +
        ": its hidden folder is not found, so there are no links, empty folders, modes, times or "
        "checksums");
  }
  for (const std::string& fault : loaded.faults) AddFault(fault);
  // The parts win, so this does not stop a writer. But nobody should miss it.
  if (purpose_ == Purpose::kUse) LogSome(loaded.losses);
  faults_.insert(faults_.end(), loaded.losses.begin(), loaded.losses.end());

  std::optional<Replayed> replayed;
  if (loaded.journal && !loaded.journal_is_stranded) {
    const std::string path = layout_.Hidden(kJournalName);
    try {
      replayed = Replay(*loaded.journal, *tree_);
    } catch (const TableDamageError& error) {
      tree_ = std::make_unique<Tree>(loaded.snapshot);
      RebuildLocked(error);
      loaded.journal = std::make_unique<JournalReader>(layout_.storage->Open(path), path);
      replayed = Replay(*loaded.journal, *tree_);
    }
    for (const uint64_t offset : replayed->damage_ends) {
      AddFault(fmt::format("{}: damaged before offset {}; some changes are lost", path, offset));
    }
  }
  if (why_read_only_.empty() && !is_repair) why_read_only_ = tree_->base().WhyNotEditable();
  if (!why_read_only_.empty()) return;

  if (is_repair) {  // The journal stays as it is, until the repair is committed.
    SetEditor(Journal::Temporary(), replayed ? replayed->last_serial : kRootSerial);
    return;
  }
  if (replayed) SetEditor(Journal::Resume(layout_, *loaded.journal), replayed->last_serial);
  // What it builds on is durable by now: only then may anything else go.
  if (layout_.storage->Stat(layout_.Hidden())) layout_.storage->SyncDirectory(layout_.Hidden());
  Sweep(layout_, NeededManifests());
}

void Session::AddFault(const std::string& fault) {
  faults_.push_back(fault);
  if (purpose_ == Purpose::kUse && faults_.size() <= kMaxLinesOfAKind) Log(fault);
  if (purpose_ == Purpose::kRepair) return;
  can_edit_ = false;
  if (why_read_only_.empty()) why_read_only_ = "it is damaged; run 'seqfs check --repair'";
}

void Session::Rebuild(uint64_t seen, const Error& cause) {
  const std::lock_guard writing(write_mutex_);
  if (rebuilds_ == seen) RebuildLocked(cause);
}

void Session::RebuildLocked(const Error& cause) {
  if (stream_) AbandonStream();
  if (has_own_names_) AddFault(fmt::format("{}; names are rebuilt from the parts", cause.what()));
  auto rebuilt = Rescan(tree_->base(), options_, has_own_names_);
  if (purpose_ == Purpose::kUse && !has_own_names_) LogSome(DescribeGaps(*rebuilt));
  const std::lock_guard lock(tree_mutex_);
  tree_->ReplaceBase(std::move(rebuilt));
  ++rebuilds_;
}

void Session::VerifyNames() {
  const std::lock_guard writing(write_mutex_);
  try {
    if (tree_->base().source() == Snapshot::Source::kIndex) throw NeedsScanError("a full check");
    tree_->base().catalog().Verify();
  } catch (const NeedsScanError& error) {
    RebuildLocked(error);
  } catch (const TableDamageError& error) {
    RebuildLocked(error);
  }
}

std::shared_ptr<const Snapshot> Session::snapshot() {
  const std::shared_lock lock(tree_mutex_);
  return tree_->shared_base();
}

std::string Session::WhyReadOnly() {
  const std::lock_guard writing(write_mutex_);
  return why_read_only_;
}

std::vector<std::string> Session::faults() {
  const std::lock_guard writing(write_mutex_);
  return faults_;
}

bool Session::MayLackFiles() {
  const auto current = snapshot();
  const auto& parts = current->manifest().parts;
  return !faults().empty() || std::any_of(parts.begin(), parts.end(),
                                          [](const PartInfo& part) { return !part.gaps.empty(); });
}

bool Session::HasUncommitted() {
  const std::lock_guard writing(write_mutex_);
  return journaled_ || has_unfinished_commit_;
}

}  // namespace seqfs
