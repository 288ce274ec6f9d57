#include "container/open/hidden_files.h"

#include "container/base/fail.h"

namespace seqfs {
namespace {

// Whether the commit is proved to include all changes of the journal, which is read to its end.
bool Supersedes(const Manifest& committed, JournalChain& journal) {
  const Manifest& base = journal.manifest();
  // Format 1 cannot tell lines of history apart.
  if (base.is_format_1 && committed.is_format_1) return true;
  journal.SkipToEnd();
  const auto runs = journal.runs().empty() ? base.lineage.runs : journal.runs();
  if (!runs.empty()) return committed.lineage.Includes(runs.back());
  return std::ranges::none_of(base.parts, &PartInfo::is_staged);
}

void NoteJournalOfOtherLine(const Layout& layout, Findings& findings) {
  findings.leftovers.emplace_back(kJournalName);
  findings.has_journal_of_other_line = true;
  findings.faults.push_back(
      layout.Hidden(kJournalName) +
      ": its changes were made to another state of the container, or to another container, so they "
      "are not shown; a repair saves their files under new names");
}

}  // namespace

void RequireReadableHiddenFolder(const Layout& layout) {
  try {
    layout.storage->Stat(layout.Hidden(kManifestName));
  } catch (const Error& error) {
    if (error.code() != EACCES) throw;
    Fail(EACCES, "{}: no permission to read it; its owner has to share it along with {}",
         layout.Hidden(), NameOf(layout.path));
  }
}

HiddenFiles ReadHiddenFiles(const Layout& layout, Findings& findings) {
  Storage& storage = *layout.storage;
  HiddenFiles hidden;
  try {
    if (const std::string path = layout.Hidden(kManifestName); storage.Stat(path)) {
      hidden.committed = ReadManifest(storage, path);
    }
  } catch (const DamageError& error) {
    findings.faults.push_back(
        fmt::format("{}; attributes, links and checksums are lost", error.what()));
  }
  const std::string path = layout.Hidden(kJournalName);
  try {
    if (storage.Stat(path)) hidden.journal = std::make_unique<JournalChain>(layout);
  } catch (const DamageError& error) {
    findings.faults.push_back(
        fmt::format("{}; the uncommitted changes are not shown", error.what()));
  }
  if (!hidden.journal) return hidden;
  if (!hidden.committed || BuildsOn(hidden.journal->manifest(), *hidden.committed)) {
    if (hidden.journal->manifest().is_format_1) {
      hidden.journal->SetBaseCommit(hidden.committed ? hidden.committed->lineage.commit : 0);
    }
    return hidden;
  }
  if (Supersedes(*hidden.committed, *std::exchange(hidden.journal, nullptr))) {
    findings.leftovers.emplace_back(kJournalName);
    findings.notes.push_back(path + ": a leftover of an earlier commit, so it is ignored");
  } else {
    NoteJournalOfOtherLine(layout, findings);
  }
  return hidden;
}

void DisownHiddenFiles(const Layout& layout, uint64_t container, HiddenFiles& hidden,
                       Findings& findings) {
  if (std::exchange(hidden.journal, nullptr)) NoteJournalOfOtherLine(layout, findings);
  const auto committed = std::exchange(hidden.committed, std::nullopt);
  if (!committed) return;
  findings.leftovers.emplace_back(kManifestName);
  if (container != 0 && container == committed->lineage.container) {
    findings.losses.push_back(fmt::format(
        "{}: it is from another commit than {}, so links, empty directories, modes and times are "
        "missing; copy both again, or have a repair go on without them",
        layout.Hidden(), layout.path));
    return;
  }
  findings.notes.push_back(
      fmt::format("{}: it describes another container than {}, so it is ignored; if its own "
                  "container was renamed, rename this to match",
                  layout.Hidden(), layout.path));
}

}  // namespace seqfs
