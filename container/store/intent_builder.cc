#include "container/store/intent_builder.h"

#include "container/base/fail.h"
#include "container/format/crc_sidecar.h"
#include "container/work/kept.h"
#include "container/work/sweep.h"

namespace seqfs {
namespace {

using StepKind = Intent::Step::Kind;

Fingerprint OfStaged(const Layout& layout, const std::string& path) {
  const auto found = Fingerprint::At(*layout.storage, path);
  if (!found) FailDamaged("{}: missing", path);
  return *found;
}

std::string NewRetiredPath(const Layout& layout) {
  return layout.Hidden(fmt::format("{}{:016x}", kRetiredPrefix, RandomNumber()));
}

}  // namespace

std::optional<Fingerprint> FingerprintToDisplace(const Layout& layout, const std::string& path) {
  // A sync may still add a mark to the journal. Its start holds its random id.
  constexpr uint64_t kJournalStart = 256;
  if (path != layout.Hidden(kJournalName)) return Fingerprint::At(*layout.storage, path);
  try {
    if (!layout.storage->Stat(path)) return std::nullopt;
    const auto journal = layout.storage->Open(path);
    return Fingerprint::Of(*journal, {0, std::min(kJournalStart, journal->Size())});
  } catch (const Error& error) {
    if (error.code() != ENOENT) throw;
    return std::nullopt;  // A writer has just removed it.
  }
}

void IntentBuilder::Add(Phase phase, StepKind kind, const std::string& target,
                        const std::string& hidden, std::optional<Fingerprint> before,
                        Fingerprint content) {
  const std::string intent_path = IntentPathOf(layout_, target);
  if (layout_.storage->Stat(SidecarPath(target))) {
    phases_[kClear].push_back({StepKind::kDropSidecar, intent_path});
  }
  phases_[phase].push_back({kind, intent_path, IntentPathOf(layout_, hidden), before, content});
}

void IntentBuilder::Install(Phase phase, const std::string& staged, const std::string& target) {
  Add(phase, StepKind::kInstall, target, staged, FingerprintToDisplace(layout_, target),
      OfStaged(layout_, staged));
}

void IntentBuilder::Append(const std::string& staged, const std::string& target, uint64_t offset) {
  Add(kInstall, StepKind::kAppend, target, staged,
      Fingerprint::Of(*layout_.storage->Open(target), {0, offset}), OfStaged(layout_, staged));
}

void IntentBuilder::Remove(Phase phase, const std::string& target) {
  if (const auto before = FingerprintToDisplace(layout_, target)) {
    Add(phase, StepKind::kRemove, target, NewRetiredPath(layout_), before);
  }
}

void IntentBuilder::ReplaceIndex(const std::string& staged, const std::string& target) {
  Add(kClear, StepKind::kRemove, target, NewRetiredPath(layout_), std::nullopt);
  phases_[kClear].back().is_done = !layout_.storage->Stat(target);
  phases_[kClear].back().is_derived = true;
  Install(kSettle, staged, target);
  phases_[kSettle].back().is_derived = true;
}

std::string IntentBuilder::SetAside(const std::string& target, std::string_view name) {
  std::string kept = FreeKeptPath(layout_, name);
  Add(kSettle, StepKind::kRemove, target, kept, FingerprintToDisplace(layout_, target));
  return kept;
}

Intent IntentBuilder::Finish(uint64_t container, uint64_t base_commit, uint64_t commit) && {
  return {container, base_commit, commit, std::move(phases_)};
}

}  // namespace seqfs
