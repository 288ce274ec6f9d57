#include "container/open/recovery.h"

#include <algorithm>

#include "container/base/fail.h"
#include "container/open/scan.h"
#include "container/open/stray_journal_files.h"
#include "container/snapshot/scan_cache.h"
#include "container/store/intent_reader.h"
#include "container/tree/replay.h"

namespace seqfs {
namespace {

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

void ReplayJournal(const std::shared_ptr<const Snapshot>& snapshot, const LoadOptions& options,
                   Recovered& recovered) {
  auto& journal = recovered.hidden.journal;
  auto& faults = recovered.findings.faults;
  Replayed replayed;
  try {
    replayed = Replay(*journal, *recovered.tree);
  } catch (const TableDamageError& error) {
    faults.push_back(DescribeRebuild(error));
    recovered.tree = std::make_unique<Tree>(Rescan(*snapshot, options.open, true));
    journal = std::make_unique<JournalChain>(snapshot->layout());
    replayed = Replay(*journal, *recovered.tree);
  }
  faults.insert(faults.end(), replayed.faults.begin(), replayed.faults.end());
  recovered.last_serial = replayed.last_serial;
}

Recovered Complete(const Layout& layout, Loaded loaded, const std::optional<FoundIntent>& intent,
                   const LoadOptions& options) {
  if (!options.lists_parts_only && LacksHiddenFolder(loaded)) {
    loaded.findings.notes.push_back(
        layout.path +
        ": its hidden folder is not found, so there are no links, empty folders, modes, times or "
        "checksums");
  }
  if (intent) NoteIntent(layout, *intent, loaded.findings);
  Recovered recovered{{}, std::move(loaded.hidden), {}, std::move(loaded.findings), {}};
  const HiddenFiles& hidden = recovered.hidden;
  const bool replays =
      hidden.journal && (!loaded.journal_is_stranded || options.shows_stranded_journal);
  if (replays && loaded.journal_is_stranded) {
    loaded.snapshot = StoredSnapshot(loaded.snapshot->files(), hidden.journal->manifest());
  }
  recovered.has_own_names = hidden.committed || loaded.has_members || replays;
  recovered.findings.is_folder_of_containers = loaded.has_members && !hidden.committed;
  recovered.tree = std::make_unique<Tree>(loaded.snapshot);
  if (replays) {
    ReplayJournal(loaded.snapshot, options, recovered);
  } else if (hidden.journal) {
    hidden.journal->SkipToEnd();
  }
  return recovered;
}

// A writer at work makes and removes such files all the time, and has judged any that were there.
void JudgeStraysIfAtRest(const Layout& layout, const std::string& stamp, Recovered& recovered) {
  const auto is_at_rest = [&] {
    return WriterOf(layout) == WriterActivity::kNone && StampOfState(layout) == stamp;
  };
  if (!is_at_rest()) return;
  Findings findings = recovered.findings;
  try {
    JudgeStrayJournalFiles(layout, recovered.hidden, findings);
  } catch (const Error&) {
    if (is_at_rest()) throw;
  }
  if (is_at_rest()) recovered.findings = std::move(findings);
}

}  // namespace

std::string DescribeRebuild(const Error& cause) {
  return fmt::format("{}; names are rebuilt from the parts", cause.what());
}

Recovered RecoverInMemory(const Layout& layout, const LoadOptions& options) {
  constexpr int kMaxTries = 1000;
  const bool is_local = !layout.storage->IsRemote();
  // A writer may fold or commit meanwhile. Then what was read is a mixture, and is read again.
  const auto stamp = [&] { return is_local ? StampOfState(layout) : ""; };
  for (int tries = 0; tries < kMaxTries; ++tries) {
    if (WriterOf(layout) == WriterActivity::kFinishing) AwaitWriter(layout);
    const std::string before = stamp();
    try {
      Layout view = layout;
      const auto intent = FindIntent(layout);
      if (IsInForce(intent)) view.storage = PreviewOf(layout, intent->intent);
      Loaded loaded = Load(view, options);
      if (stamp() != before) continue;
      Recovered recovered = Complete(layout, std::move(loaded), intent, options);
      const auto& journal = recovered.hidden.journal;
      if (journal && !journal->breach().empty() && stamp() != before) continue;
      recovered.findings.has_unfinished_commit = IsInForce(intent);
      if (is_local && !options.only_journal_of && !recovered.findings.has_passed_over_journal) {
        JudgeStraysIfAtRest(layout, before, recovered);
      }
      return recovered;
    } catch (const Error&) {
      if (stamp() == before) throw;
    }
  }
  Fail(EBUSY, "{}: it keeps changing while it is being opened; try again", layout.path);
}

Recovered RecoverOnDisk(const Layout& layout, Tenure& tenure, const LoadOptions& options) {
  const auto intent = FindIntent(layout);
  tenure.Change([&] {
    if (IsInForce(intent)) CarryOut(layout, intent->intent);
  });
  Recovered recovered = Complete(layout, Load(layout, options), intent, options);
  recovered.spent_journal_files =
      JudgeStrayJournalFiles(layout, recovered.hidden, recovered.findings);
  if (const auto& committed = recovered.hidden.committed; committed && IsInForce(intent)) {
    ForgetScans(options.open.scan_cache, layout, committed->lineage);
  }
  return recovered;
}

}  // namespace seqfs
