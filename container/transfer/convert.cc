#include "container/convert.h"

#include <algorithm>

#include "container/core/core.h"
#include "container/storage/location.h"
#include "container/transfer/copier.h"
#include "container/transfer/draft.h"

namespace seqfs {
namespace {

std::shared_ptr<const Snapshot> CompleteSnapshot(const std::string& location,
                                                 const TaskOptions& task) {
  Session session(location, {.task = task});
  const std::string path = WithoutSecrets(location);
  if (session.HasUncommitted()) {
    Fail(EINVAL, "{0}: it has uncommitted changes; run 'seqfs commit {0}' first", path);
  }
  session.VerifyNames();
  auto snapshot = session.snapshot();
  const Header& model = snapshot->manifest().model;
  const Findings findings = session.findings();
  if (!findings.losses.empty()) FailDamaged("{}: not converted, since files are missing", path);
  bool is_damaged = !findings.faults.empty();
  for (const PartInfo& part : snapshot->manifest().parts) {
    is_damaged |= part.IsDamaged();
    if (part.header.key_class != model.key_class || part.header.value_class != model.value_class) {
      Fail(EINVAL, "{}: its parts have different key or value classes; convert each alone", path);
    }
  }
  if (is_damaged) FailDamaged("{}: it is damaged; first {}", path, HowToRepair(path));
  return snapshot;
}

// Whether reading in the order of the keys would decode or download the same blocks again and
// again.
bool SortingThrashesCache(const Snapshot& source) {
  constexpr size_t kPartsThatMergeInCache = 16;
  const Manifest& manifest = source.manifest();
  return std::any_of(manifest.parts.begin(), manifest.parts.end(), [&](const PartInfo& part) {
    return (part.header.compression == Compression::kBlock ||
            source.layout().storage->IsRemote()) &&
           (!part.is_sorted || manifest.parts.size() > kPartsThatMergeInCache);
  });
}

void FillInFrom(const Manifest& source, CreateOptions& options) {
  const Header& model = source.model;
  // A codec alone asks for compression, in the default mode if the source has none.
  if (!options.compression && !(options.codec && model.compression == Compression::kNone)) {
    options.compression = model.compression;
  }
  if (!options.codec && options.compression != Compression::kNone && !model.codec_class.empty()) {
    options.codec = model.codec_class;
  }
  if (!options.part_size) options.part_size = source.part_size;
}

}  // namespace

bool Convert(const std::string& source, const std::string& destination, CreateOptions options,
             const TaskOptions& task) {
  RequireLocal(destination);
  const auto snapshot = CompleteSnapshot(source, task);
  if (LocalStorage()->Resolve(destination).starts_with(snapshot->layout().path + '/')) {
    Fail(EINVAL, "{}: it would be inside {}; choose another place", destination, source);
  }
  const auto& parts = snapshot->manifest().parts;
  const bool is_whole = std::all_of(parts.begin(), parts.end(),
                                    [](const PartInfo& part) { return part.gaps.empty(); });
  if (LocalStorage()->Stat(destination)) {
    Fail(EEXIST, "{}: already exists; remove it, or choose another name", destination);
  }
  Draft draft(destination);
  FillInFrom(snapshot->manifest(), options);
  const bool can_sort = snapshot->key_class().HasKnownOrder();
  if (!can_sort && draft.path().ends_with(".map") && snapshot->layout().shape != Shape::kMapFile) {
    Fail(EINVAL, "{}: a MapFile is sorted, and the order of {} is not known; choose another shape",
         destination, snapshot->manifest().model.key_class);
  }
  const bool unblocks = can_sort && SortingThrashesCache(*snapshot);
  Copier copier(*snapshot,
                can_sort && !unblocks ? RecordOrder::kKeyThenPlace : RecordOrder::kPlaceThenKey);
  const auto& folders = copier.folders();
  if (folders.size() > 1 && (draft.path().ends_with(".map") || draft.path().ends_with(".seq"))) {
    Fail(EINVAL,
         "{}: {} has subfolders, such as {}, which one file cannot keep apart; convert it to a "
         "folder, or each subfolder by itself",
         destination, WithoutSecrets(source), folders[1]);
  }
  const auto storage = LocalStorage();
  const auto owner = Ownership::PrivateIn(storage->Stat(draft.folder()).value());
  for (size_t folder = 0; folder < folders.size(); ++folder) {
    const std::string path = JoinPath(draft.path(), folders[folder]);
    if (folders.size() > 1) MakeFolders(*storage, path, owner);
    if (!copier.HasContent(folder)) continue;
    if (!unblocks) {
      copier.CopyTo(folder, path, options);
      continue;
    }
    const std::string scratch = draft.path() + ".unblocked";
    MakeFolders(*storage, scratch, owner);
    const std::string unblocked = JoinPath(scratch, "all.seq");
    copier.CopyTo(folder, unblocked, {.compression = Compression::kRecord, .codec = "lz4"});
    Copier(*CompleteSnapshot(unblocked, task), RecordOrder::kKeyThenPlace).CopyTo(0, path, options);
    storage->Remove(scratch);
  }
  task.FailIfCancelled();
  draft.Install();
  return is_whole;
}

}  // namespace seqfs
