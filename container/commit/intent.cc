#include "container/commit/intent.h"

#include <set>

#include "container/base/fail.h"
#include "container/base/path.h"
#include "container/format/crc_sidecar.h"
#include "container/storage/archive.h"

namespace seqfs {
namespace {

using StepKind = Intent::Step::Kind;

constexpr std::string_view kDraftName = "intent.new";

// A container may come from anyone, and so may its intent.
bool StaysInside(const Layout& layout, const std::string& relative) {
  const std::string path = JoinPath(layout.Root(), relative);
  const std::string directory(DirectoryOf(path));
  const std::string_view name = NameOf(relative);
  if (name.empty() || name == "." || name == ".." || relative.starts_with('/') ||
      layout.storage->Resolve(directory) != directory) {
    return false;
  }
  return layout.shape != Shape::kSequenceFile || path == layout.path ||
         path == SidecarPath(layout.path) || path.starts_with(layout.Hidden() + '/');
}

void Append(Storage& storage, const std::string& from, const std::string& to, uint64_t offset) {
  const auto target = storage.OpenForWriting(to);
  if (target->Size() < offset) FailDamaged("{}: it has shrunk since the commit began", to);
  CopyFile(*storage.Open(from), *target, offset);
  target->Sync();
}

}  // namespace

void DraftIntent(const Layout& layout, const Intent& intent) {
  const auto file = layout.storage->Create(layout.Hidden(kDraftName), layout.FileOwner());
  // Hadoop must fail on this file, so it does not start as a SequenceFile does.
  const std::string bytes = SealDocument("intent", Pack(intent));
  file->WriteAt(0, "---" + bytes.substr(3));
  file->Sync();
  layout.storage->SyncDirectory(layout.Hidden());
}

void InstallIntent(const Layout& layout) {
  layout.storage->Rename(layout.Hidden(kDraftName), layout.IntentPath());
}

std::optional<Intent> ReadIntent(const Layout& layout) {
  const std::string path = layout.IntentPath();
  if (!layout.storage->Stat(path)) return std::nullopt;
  auto intent = Unpack<Intent>(ReadDocument(*layout.storage->Open(path), path).body);
  for (const auto& phase : intent.phases) {
    for (const Intent::Step& step : phase) {
      if (!StaysInside(layout, step.to) ||
          (!step.from.empty() && !StaysInside(layout, step.from))) {
        FailDamaged("{}: it names '{}', which is outside the container", path, step.to);
      }
    }
  }
  return intent;
}

void CarryOut(const Layout& layout, const Intent& intent,
              const std::function<void(const std::string&)>& will_replace) {
  Storage& storage = *layout.storage;
  const std::string intent_folder(DirectoryOf(layout.IntentPath()));
  storage.SyncDirectory(intent_folder);
  for (const auto& phase : intent.phases) {
    std::set<std::string> directories;
    for (const Intent::Step& step : phase) {
      const std::string from = JoinPath(layout.Root(), step.from);
      const std::string to = JoinPath(layout.Root(), step.to);
      // Also for a step that an earlier attempt has done, but perhaps not synced.
      directories.emplace(DirectoryOf(to));
      if (!step.from.empty() && !storage.Stat(from)) continue;
      if (step.kind == StepKind::kRemove) {
        storage.Remove(to);
      } else if (step.kind == StepKind::kAppend) {
        Append(storage, from, to, step.offset);
      } else {
        if (to == layout.path) will_replace(from);
        storage.Rename(from, to);
      }
    }
    for (const std::string& directory : directories) storage.SyncDirectory(directory);
  }
  storage.Remove(layout.IntentPath());
  storage.SyncDirectory(intent_folder);
}

}  // namespace seqfs
