#include "container/store/intent.h"

#include <set>

#include "container/base/fail.h"
#include "container/base/observer.h"
#include "container/base/path.h"
#include "container/format/crc_sidecar.h"
#include "container/storage/archive.h"
#include "container/work/kept.h"
#include "container/work/marker.h"

namespace seqfs {
namespace {

using StepKind = Intent::Step::Kind;

constexpr std::string_view kDraftName = "intent.new";

bool IsInHiddenFolder(std::string_view intent_path) {
  return intent_path.substr(0, intent_path.find('/')) == kHiddenFolderName;
}

// One rename takes a job from the old state to the new, with nothing in between.
bool NeedsMarker(const Layout& layout, const Intent& intent) {
  size_t visible_steps = 0;
  for (const auto& phase : intent.phases) {
    visible_steps += std::ranges::count_if(phase, [](const Intent::Step& step) {
      return !step.is_done && step.kind != StepKind::kDropSidecar && !IsInHiddenFolder(step.target);
    });
  }
  return layout.shape == Shape::kFolder && visible_steps > 1;
}

bool StartsWith(const File& file, const File& start) {
  for (uint64_t done = 0; done < start.Size(); done += kMiB) {
    const Span piece{done, std::min(kMiB, start.Size() - done)};
    if (piece.end() > file.Size() || file.Read(piece) != start.Read(piece)) return false;
  }
  return true;
}

void Append(const Layout& layout, const std::string& from, const std::string& to, uint64_t offset) {
  const auto tail = layout.storage->Open(from);
  const auto target = layout.storage->OpenForWriting(to);
  if (target->Size() < offset) FailDamaged("{}: it has shrunk since the commit began", to);
  // A power cut may have garbled an earlier attempt, or another program may have appended since.
  if (!StartsWith(*tail, Excerpt(*target, {offset, target->Size() - offset}))) {
    Log(fmt::format(
        "{}: a commit that was cut off is written over its last bytes, which are kept as {}", to,
        KeepOriginal(layout, to, offset)));
  }
  CopyFile(*tail, *target, offset, /*is_durable=*/true);
  target->Sync();
}

void TakeStep(const Layout& layout, const Intent::Step& step) {
  Storage& storage = *layout.storage;
  const std::string target = PathOfIntentPath(layout, step.target);
  std::string hidden = PathOfIntentPath(layout, step.hidden);
  switch (step.kind) {
    case StepKind::kInstall:
      return storage.Rename(hidden, target);
    case StepKind::kAppend:
      return Append(layout, hidden, target, step.before.value().length);
    case StepKind::kRemove:
      // A copy over a copy can hold the file in both places.
      while (storage.Stat(hidden)) hidden += '_';
      if (const std::string folder(DirectoryOf(hidden)); !storage.Stat(folder)) {
        storage.MakeDirectory(folder, layout.DirectoryOwner());
      }
      return storage.Rename(target, hidden);
    case StepKind::kDropSidecar:
      return storage.Remove(SidecarPath(target));
  }
}

}  // namespace

std::string IntentPathOf(const Layout& layout, std::string_view path) {
  const std::string hidden = layout.Hidden() + '/';
  if (path.starts_with(hidden)) return JoinPath(kHiddenFolderName, path.substr(hidden.size()));
  return std::string(path.substr(std::min(path.size(), layout.path.size() + 1)));
}

std::string PathOfIntentPath(const Layout& layout, std::string_view intent_path) {
  if (!IsInHiddenFolder(intent_path)) return JoinPath(layout.path, intent_path);
  return layout.Hidden() + std::string(intent_path.substr(kHiddenFolderName.size()));
}

void DraftIntent(const Layout& layout, const Intent& intent) {
  if (NeedsMarker(layout, intent)) DraftMarker(layout, true);
  const auto file = layout.storage->Create(layout.Hidden(kDraftName), layout.FileOwner());
  file->WriteAt(0, SealDocument(kIntentName, Pack(intent)));
  file->Sync();
  layout.storage->SyncDirectory(layout.Hidden());
  if (intent.base_commit == 0) layout.storage->SyncDirectory(layout.Root());  // It may be new.
}

void InstallIntent(const Layout& layout) {
  layout.storage->Rename(layout.Hidden(kDraftName), layout.Hidden(kIntentName));
}

void CarryOut(const Layout& layout, const Intent& intent) {
  Storage& storage = *layout.storage;
  storage.SyncDirectory(layout.Hidden());
  if (NeedsMarker(layout, intent)) {
    // In format 1 the marker is the intent itself, and it has to stay.
    const bool is_raised = storage.Stat(layout.MarkerPath()).has_value();
    const bool has_draft = storage.Stat(layout.Hidden(kMarkerDraftName)).has_value();
    if (!is_raised && !has_draft) DraftMarker(layout, true);
    if (!is_raised || (has_draft && storage.Stat(layout.Hidden(kIntentName)))) RaiseMarker(layout);
    storage.SyncDirectory(layout.path);
  }
  for (const auto& phase : intent.phases) {
    std::set<std::string> directories;
    for (const Intent::Step& step : phase) {
      if (!step.is_done) TakeStep(layout, step);
      // Also for a step that an earlier attempt has done, but perhaps not synced.
      directories.emplace(DirectoryOf(PathOfIntentPath(layout, step.target)));
      if (step.kind == StepKind::kRemove) {
        directories.emplace(DirectoryOf(PathOfIntentPath(layout, step.hidden)));
      }
    }
    for (const std::string& directory : directories) {
      if (storage.Stat(directory)) storage.SyncDirectory(directory);
    }
  }
  LowerMarker(layout);
  storage.Remove(layout.Hidden(kIntentName));
  storage.SyncDirectory(layout.Hidden());
}

}  // namespace seqfs
