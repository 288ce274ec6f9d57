#include "container/open/stray_journal_files.h"

#include <algorithm>

#include "container/base/fail.h"

namespace seqfs {
namespace {

enum class Standing {
  kSpent,    // It has no changes, or they are stored, or a power cut was free to take them.
  kCutOff,   // It has synced changes, and the file that should hand over to it does not.
  kInDoubt,  // It belongs to another state.
};

Standing StandingOf(JournalReader& stray, const HiddenFiles& hidden) {
  while (stray.Next()) {
  }
  const Manifest* newest = hidden.Newest();
  if (stray.runs().empty() ||
      (newest != nullptr && newest->lineage.Includes(stray.runs().back()))) {
    return Standing::kSpent;
  }
  const auto precedes = [id = Unpack<uint64_t>(stray.start())](const auto& file) {
    return file->id() == id;
  };
  if (!hidden.journal || !precedes(hidden.journal->files().back())) return Standing::kInDoubt;
  return stray.WasSynced(kStartRecords) ? Standing::kCutOff : Standing::kSpent;
}

bool IsInJournal(const std::string& path, const HiddenFiles& hidden) {
  return hidden.journal && std::ranges::count(hidden.journal->files(), path,
                                              [](const auto& file) { return file->path(); }) > 0;
}

}  // namespace

std::vector<std::string> JudgeStrayJournalFiles(const Layout& layout, const HiddenFiles& hidden,
                                                Findings& findings) {
  std::vector<std::string> spent;
  if (!layout.storage->Stat(layout.Hidden())) return spent;
  for (const auto& [name, attributes] : layout.storage->List(layout.Hidden())) {
    const std::string path = layout.Hidden(name);
    if (!IsLaterJournalFile(name) || IsInJournal(path, hidden)) continue;
    Standing standing = Standing::kInDoubt;
    try {
      JournalReader stray(layout.storage->Open(path), path);
      standing = StandingOf(stray, hidden);
    } catch (const DamageError&) {  // Nothing can be proved of it.
    }
    if (standing == Standing::kSpent) {
      spent.push_back(name);
      continue;
    }
    findings.leftovers.push_back(name);
    if (standing == Standing::kCutOff) {
      findings.faults.push_back(
          path +
          ": the journal is cut short before this file, so the newest changes are not shown");
    } else {
      findings.notes.push_back(path + ": a leftover of another journal, so it is ignored");
    }
  }
  return spent;
}

}  // namespace seqfs
