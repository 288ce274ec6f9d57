#include "container/transfer/copier.h"

#include <algorithm>

#include "container/catalog/namer.h"
#include "container/open/loader.h"
#include "container/store/create.h"
#include "container/store/part_store.h"
#include "container/work/sweep.h"
#include "container/work/writer_lock.h"

namespace seqfs {
namespace {

enum class RowKind : char { kPlain, kItem };

std::string RoutingKey(size_t folder, RowKind kind, std::string_view rest) {
  std::string key;
  AppendU32(key, folder);
  return key.append(1, static_cast<char>(kind)).append(rest);
}

std::string_view PathBelow(std::string_view folder, std::string_view path) {
  return folder.empty() ? path : path.substr(std::min(path.size(), folder.size() + 1));
}

}  // namespace

Copier::Copier(const Snapshot& source, RecordOrder order)
    : source_(source), order_(order), folders_{""} {
  uint64_t records = 0;
  for (const PartInfo& part : source.manifest().parts) {
    records_before_[part.id] = std::exchange(records, records + part.records);
    folders_.emplace_back(DirectoryOf(part.name));
  }
  std::ranges::sort(folders_);
  folders_.erase(std::unique(folders_.begin(), folders_.end()), folders_.end());
  shares_.resize(folders_.size());
  shares_[0].has_content = folders_.size() == 1;
  for (const PartInfo& part : source.manifest().parts) {
    shares_[NumberOf(DirectoryOf(part.name))].has_content = true;
  }

  if (!source.catalog().Find({}, {})) Route({}, source.Find({}, {}).value());
  for (const auto rows = source.catalog().Rows(); rows->Next();) {
    Route(RowPath(rows->key()), Unpack<Entry>(rows->value()));
  }
  rows_ = routed_.Finish();
  has_row_ = rows_->Next();
}

size_t Copier::NumberOf(std::string_view folder) const {
  const auto found = std::lower_bound(folders_.begin(), folders_.end(), folder);
  return found != folders_.end() && *found == folder ? found - folders_.begin() : SIZE_MAX;
}

size_t Copier::NearestFolder(std::string_view path) const {
  if (folders_.size() == 1) return 0;
  while (NumberOf(path) == SIZE_MAX) path = DirectoryOf(path);
  return NumberOf(path);
}

void Copier::AddRow(size_t folder, std::string_view path, const Entry& entry) {
  routed_.Add(RoutingKey(folder, RowKind::kPlain, RowKey(PathBelow(folders_[folder], path))),
              Pack(entry));
}

void Copier::Route(const std::string& path, Entry entry) {
  source_.FillInAccess(entry);
  entry.inherits_access = false;  // The new container has permissions of its own.
  if (!entry.record) {
    const size_t folder = NearestFolder(path);
    if (path == folders_[folder]) entry.attributes.inode = kRootInode;
    shares_[folder].has_content |= !entry.is_implied && !path.empty();
    return AddRow(folder, path, entry);
  }
  const Record& record = *entry.record;
  const size_t folder = NumberOf(DirectoryOf(source_.InfoOf(record.part).name));
  // A key can lead into a subfolder, whose directories go to that one's container.
  for (auto above = DirectoryOf(path); NearestFolder(above) > folder; above = DirectoryOf(above)) {
    Entry directory = source_.Find(DirectoryOf(above), NameOf(above)).value();
    if (!directory.record) AddRow(folder, above, directory);
  }
  PendingRecord item{RowKey(PathBelow(folders_[folder], path)), record.key,
                     records_before_[record.part] + record.number, entry};
  const std::string sort_key = SortKeyOf(item, source_.key_class(), order_);
  item.replaces.reset();
  routed_.Add(RoutingKey(folder, RowKind::kItem, sort_key), Pack(item));
  shares_[folder].work += WeightOf(item.entry);
}

std::shared_ptr<Snapshot> Copier::StageShare(size_t folder, const Snapshot& empty) {
  Stage stage(empty);
  Manifest& manifest = stage.manifest();
  manifest.next_inode = source_.manifest().next_inode;
  manifest.directory_time = source_.manifest().directory_time;

  Progress progress(order_ == RecordOrder::kKeyThenPlace ? "sorting" : "copying",
                    shares_[folder].work, source_.files().task);
  RecordPump pump(source_, stage, NewParts(stage), progress);
  for (; has_row_ && LoadU32(rows_->key().data()) <= folder; has_row_ = rows_->Next()) {
    if (LoadU32(rows_->key().data()) < folder) continue;
    if (static_cast<RowKind>(rows_->key()[4]) == RowKind::kItem) {
      pump.Add(Unpack<PendingRecord>(rows_->value()));
    } else {
      stage.SetRow(rows_->key().substr(5), Unpack<Entry>(rows_->value()));
    }
  }
  for (PartInfo& part : pump.Finish()) manifest.parts.push_back(std::move(part));
  return stage.Finish();
}

void Copier::CopyTo(size_t folder, const std::string& path, const CreateOptions& options) {
  CreateIfMissing(LocalStorage(), path, options, &source_.manifest().model);
  const Layout layout = Layout::Discover(LocalStorage(), path);
  const ContainerLock lock(layout, {});
  const OpenOptions open{.scan_cache = "", .task = source_.files().task};
  Loaded empty = Load(layout, {open, std::make_shared<Cache>(open.cache_size)});
  PartStore store(layout, std::move(empty.hidden.committed));
  store.Publish(store.Prepare(*StageShare(folder, *empty.snapshot), {}));
  Sweep(layout, {&*store.committed()});
}

}  // namespace seqfs
