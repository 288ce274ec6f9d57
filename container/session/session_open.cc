// How a Session opens, recovers and rebuilds its names.

#include <algorithm>

#include "container/base/observer.h"
#include "container/commit/create.h"
#include "container/commit/sweep.h"
#include "container/session/scan.h"
#include "container/session/session.h"
#include "container/session/storage_for.h"
#include "container/snapshot/scan_cache.h"
#include "container/storage/location.h"
#include "container/tree/replay.h"

namespace seqfs {
namespace {

constexpr size_t kMaxLinesOfAKind = 20;

void LogSome(const std::vector<std::string>& lines) {
  for (size_t i = 0; i < std::min(lines.size(), kMaxLinesOfAKind); ++i) {
    Log(lines[i]);
  }
  if (lines.size() > kMaxLinesOfAKind) {
    Log(fmt::format("and {} more like that", lines.size() - kMaxLinesOfAKind));
  }
}

// Even root takes a container without write permission as one that is not meant to change.
std::string WhyNotWritable(const Layout& layout) {
  if (layout.storage->IsRemote()) return "it is remote";
  if ((layout.access.mode & S_IWUSR) == 0 || !layout.storage->CanWrite(layout.path)) {
    return "there is no permission to write to it";
  }
  if (!layout.storage->CanWrite(layout.Root())) {
    return "there is no permission to write to its folder";
  }
  return {};
}

// On a server it may be there and yet out of sight, as behind a signed URL.
bool LacksHiddenFolder(const Loaded& loaded) {
  const Layout& layout = loaded.snapshot->layout();
  const Manifest& manifest = loaded.snapshot->manifest();
  return layout.storage->IsRemote() && !manifest.model.Find(kCreatorMetadataName).empty() &&
         !layout.storage->Stat(layout.Hidden(kManifestName)) && !loaded.hidden.journal &&
         std::any_of(manifest.parts.begin(), manifest.parts.end(),
                     [](const PartInfo& part) { return part.length > part.header.size; });
}

void NoteIntent(const Layout& layout, const FoundIntent& intent, Findings& findings) {
  if (intent.standing == FoundIntent::Standing::kInForce) return;
  if (intent.standing == FoundIntent::Standing::kBlocked) {
    findings.is_mixture = true;
    findings.faults.insert(
        findings.faults.begin(),
        fmt::format("{}: this commit was cut off and cannot be finished, because {}", intent.path,
                    intent.cause));
  }
  if (intent.path != layout.Hidden(kIntentName)) return;  // It is the marker.
  findings.leftovers.emplace_back(kIntentName);
  if (intent.standing == FoundIntent::Standing::kLeftover) {
    findings.notes.push_back(intent.path + ": a leftover of another commit, so it is ignored");
  }
}

bool IsInForce(const std::optional<FoundIntent>& intent) {
  return intent && intent->standing == FoundIntent::Standing::kInForce;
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
  RequireReadableHiddenFolder(layout_);
  const bool wants_to_write = options_.access != Access::kRead;
  why_read_only_ = wants_to_write ? WhyNotWritable(layout_) : "it was opened for reading";
  try {
    if (why_read_only_.empty()) tenure_.emplace(layout_, options_.mount_point);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kBusy || options_.access != Access::kWriteIfPossible) throw;
    why_read_only_ = error.what();
  }
  if (tenure_) {
    LoadAsWriter();
  } else {
    LoadAsReader();
  }
  if (why_read_only_.empty() || !wants_to_write) return;
  if (options_.access != Access::kWriteIfPossible) RefuseIfReadOnly();
  Log(fmt::format("{}: read-only, because {}", layout_.path, why_read_only_));
  tenure_.reset();
}

LoadOptions Session::OptionsToLoad() const {
  LoadOptions options{options_, cache_, purpose_ == Purpose::kUse};
  if (purpose_ != Purpose::kUse) options.open.scan_cache = "";  // An earlier scan proves nothing.
  return options;
}

void Session::LoadAsReader() {
  constexpr int kMaxTries = 1000;
  // A writer may fold or commit meanwhile. Then what was read is a mixture, and is read again.
  const auto stamp = [&] { return layout_.storage->IsRemote() ? "" : StampOfState(layout_); };
  for (int tries = 0; tries < kMaxTries; ++tries) {
    if (WriterOf(layout_) == WriterActivity::kFinishing) AwaitWriter(layout_);
    const std::string before = stamp();
    std::optional<FoundIntent> intent;
    Loaded loaded;
    try {
      Layout view = layout_;
      intent = FindIntent(layout_);
      if (IsInForce(intent)) view.storage = PreviewOf(layout_, intent->intent);
      loaded = Load(view, OptionsToLoad());
    } catch (const Error&) {
      if (stamp() == before) throw;
      continue;
    }
    has_unfinished_commit_ = IsInForce(intent);
    if (stamp() == before) return Adopt(std::move(loaded), intent);
  }
  Fail(EBUSY, "{}: it keeps changing while it is being opened; try again", layout_.path);
}

void Session::LoadAsWriter() {
  const auto intent = FindIntent(layout_);
  if (IsInForce(intent)) CarryOut(layout_, intent->intent);
  tenure_->Remember();
  Adopt(Load(layout_, OptionsToLoad()), intent);
  if (IsInForce(intent) && committed_)
    ForgetScans(options_.scan_cache, layout_, committed_->lineage);
}

void Session::ReportFindings(Findings findings) {
  const std::vector<std::string> faults = std::exchange(findings.faults, {});
  findings_ = std::move(findings);
  LogSome(findings_.notes);
  for (const std::string& fault : faults) AddFault(fault);
  if (purpose_ != Purpose::kUse) return;
  LogSome(DescribeGaps(tree_->base()));
  LogSome(findings_.losses);
  LogSome(findings_.hazards);
}

void Session::Adopt(Loaded loaded, const std::optional<FoundIntent>& intent) {
  const bool is_repair = purpose_ == Purpose::kRepair;
  auto& journal = loaded.hidden.journal;
  if (is_repair && loaded.journal_is_stranded) {
    loaded.snapshot = StoredSnapshot(loaded.snapshot->files(), journal->manifest());
    loaded.journal_is_stranded = false;
  }
  layout_.access = loaded.snapshot->layout().access;
  committed_ = std::move(loaded.hidden.committed);
  if (journal) journaled_ = journal->manifest();
  has_own_names_ = committed_ || loaded.has_members || (journal && !loaded.journal_is_stranded);
  is_folder_of_containers_ = loaded.has_members && !committed_;
  tree_ = std::make_unique<Tree>(loaded.snapshot);
  if (LacksHiddenFolder(loaded)) {
    loaded.findings.notes.push_back(
        layout_.path +
        ": its hidden folder is not found, so there are no links, empty folders, modes, times or "
        "checksums");
  }
  if (intent) NoteIntent(layout_, *intent, loaded.findings);
  ReportFindings(std::move(loaded.findings));

  std::optional<Replayed> replayed;
  if (journal && !loaded.journal_is_stranded) {
    const std::string path = layout_.Hidden(kJournalName);
    try {
      replayed = Replay(*journal, *tree_);
    } catch (const TableDamageError& error) {
      tree_ = std::make_unique<Tree>(loaded.snapshot);
      RebuildLocked(error);
      journal = std::make_unique<JournalReader>(layout_.storage->Open(path), path);
      replayed = Replay(*journal, *tree_);
    }
    for (const uint64_t offset : replayed->damage_ends) {
      AddFault(fmt::format("{}: damaged before offset {}; some changes are lost", path, offset));
    }
    replayed_runs_ = journal->runs();
  }
  if (why_read_only_.empty() && !is_repair) why_read_only_ = WhyNotEditableLocked();
  if (!why_read_only_.empty()) return;

  if (is_repair) {  // The journal stays as it is, until the repair is committed.
    SetEditor(Journal::Temporary(), replayed ? replayed->last_serial : kRootSerial);
    return;
  }
  if (replayed) {
    DropHiddenSidecars(layout_);
    TightenHiddenFolder(layout_);
    SetEditor(Journal::Resume(layout_, *journal), replayed->last_serial);
    tenure_->Remember();
    PrepareMarker();
  }
  // What it builds on is durable by now: only then may anything else go.
  layout_.storage->SyncDirectory(layout_.Hidden());
  if (findings_.leftovers.empty()) Sweep(layout_, NeededManifests());
}

std::string Session::WhyNotEditableLocked() const {
  return is_folder_of_containers_ ? std::string(kFolderOfContainers)
                                  : tree_->base().WhyNotEditable();
}

std::string Session::WhyNotEditable() {
  const std::lock_guard writing(write_mutex_);
  return WhyNotEditableLocked();
}

void Session::AddFault(const std::string& fault) {
  findings_.faults.push_back(fault);
  if (purpose_ == Purpose::kUse && findings_.faults.size() <= kMaxLinesOfAKind) Log(fault);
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
  auto rebuilt = Rescan(tree_->base(), OptionsToLoad().open, has_own_names_);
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

Findings Session::findings() {
  const std::lock_guard writing(write_mutex_);
  return findings_;
}

bool Session::MayLackFiles() {
  const Findings found = findings();
  // Whoever has a part open has yet to write the rest of its last record.
  const auto has_gap = [](const PartInfo& part) {
    return part.IsInUse() ? part.IsDamaged() : !part.gaps.empty();
  };
  return !found.faults.empty() || !found.losses.empty() ||
         std::ranges::any_of(snapshot()->manifest().parts, has_gap);
}

bool Session::HasUncommitted() {
  const std::lock_guard writing(write_mutex_);
  return journaled_ || has_unfinished_commit_;
}

}  // namespace seqfs
