#include "container/convert.h"

#include <algorithm>

#include "container/commit/create.h"
#include "container/commit/fold.h"
#include "container/session/session.h"
#include "container/storage/location.h"
#include "container/transfer/draft.h"

namespace seqfs {
namespace {

// Stages all of one snapshot in an empty one.
class Copier {
 public:
  Copier(const Snapshot& source, const Snapshot& empty, ItemOrder order)
      : source_(source), stage_(empty), order_(order) {
    uint64_t records = 0;
    for (const PartInfo& part : source.manifest().parts) {
      records_before_[part.id] = std::exchange(records, records + part.records);
    }
  }

  std::shared_ptr<Snapshot> Run() && {
    Entry root = source_.Find({}, {}).value();
    // A tree may be too deep to recurse over.
    for (Collect({}, root); !unlisted_.empty();) {
      const std::string path = std::move(unlisted_.back());
      unlisted_.pop_back();
      source_.List(path, {}, [&](std::string_view name, Entry& child) {
        if (!name.empty()) Collect(JoinPath(path, name), child);
        return true;
      });
    }
    Manifest& manifest = stage_.manifest();
    manifest.next_inode = source_.manifest().next_inode;
    manifest.directory_time = source_.manifest().directory_time;
    Progress progress(order_ == ItemOrder::kKeyThenPlace ? "sorting" : "copying", work_);
    const std::vector<const Inode*> no_inodes;
    RecordPump pump(source_, no_inodes, stage_, NewParts(stage_), progress);
    for (const auto rows = items_.Finish(); rows->Next();) pump.Add(Unpack<Item>(rows->value()));
    for (PartInfo& part : pump.Finish()) manifest.parts.push_back(std::move(part));
    return stage_.Finish();
  }

 private:
  void Collect(const std::string& path, Entry& entry) {
    entry.inherits_access = false;  // The new container has permissions of its own.
    if (entry.record) {
      const Record& record = *entry.record;
      Item item{RowKey(path), record.key, records_before_[record.part] + record.number, entry};
      const std::string sort_key = SortKeyOf(item, source_.key_class(), order_);
      item.replaces.reset();
      items_.Add(sort_key, Pack(item));
      work_ += WorkOf(item);
    } else {
      stage_.SetRow(RowKey(path), entry);
    }
    if (entry.attributes.IsDirectory()) unlisted_.push_back(path);
  }

  const Snapshot& source_;
  Stage stage_;
  const ItemOrder order_;
  absl::flat_hash_map<uint64_t, uint64_t> records_before_;  // By part.
  std::vector<std::string> unlisted_;                       // Directories.
  Sorter items_;
  uint64_t work_ = 0;
};

void CopyToNew(const Snapshot& source, const std::string& path, const CreateOptions& options,
               ItemOrder order) {
  CreateIfMissing(LocalStorage(), path, options, &source.manifest().model);
  // As for a repair, because that also commits classes that cannot be edited.
  Session(path, {.access = Access::kBatch, .scan_cache = ""}, Session::Purpose::kRepair)
      .CommitAdjusted([&](const auto& empty) { return Copier(source, *empty, order).Run(); });
}

std::shared_ptr<const Snapshot> CompleteSnapshot(const std::string& location) {
  Session session(location, {});
  const std::string path = WithoutSecrets(location);
  if (session.HasUncommitted()) {
    Fail(EINVAL, "{0}: it has uncommitted changes; run 'seqfs commit {0}' first", path);
  }
  session.VerifyNames();
  auto snapshot = session.snapshot();
  const Header& model = snapshot->manifest().model;
  bool is_damaged = !session.faults().empty();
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

bool Convert(const std::string& source, const std::string& destination, CreateOptions options) {
  RequireLocal(destination);
  auto snapshot = CompleteSnapshot(source);
  if (LocalStorage()->Resolve(destination).starts_with(snapshot->layout().path + '/')) {
    Fail(EINVAL, "{}: it would be inside {}; choose another place", destination, source);
  }
  const auto& parts = snapshot->manifest().parts;
  const bool is_whole = std::all_of(parts.begin(), parts.end(),
                                    [](const PartInfo& part) { return part.gaps.empty(); });
  Draft draft(destination);
  FillInFrom(snapshot->manifest(), options);
  const bool can_sort = snapshot->key_class().HasKnownOrder();
  if (!can_sort && draft.path().ends_with(".map") && snapshot->layout().shape != Shape::kMapFile) {
    Fail(EINVAL, "{}: a MapFile is sorted, and the order of {} is not known; choose another shape",
         destination, snapshot->manifest().model.key_class);
  }
  if (can_sort && SortingThrashesCache(*snapshot)) {
    const std::string unblocked = draft.path() + ".unblocked.seq";
    CopyToNew(*snapshot, unblocked, {.compression = Compression::kRecord, .codec = "lz4"},
              ItemOrder::kPlaceThenKey);
    snapshot = CompleteSnapshot(unblocked);
  }
  CopyToNew(*snapshot, draft.path(), options,
            can_sort ? ItemOrder::kKeyThenPlace : ItemOrder::kPlaceThenKey);
  draft.Install();
  return is_whole;
}

}  // namespace seqfs
