#include "container/snapshot/catalog_builder.h"

#include <algorithm>
#include <utility>

#include "container/base/fail.h"
#include "container/naming/names.h"
#include "container/parts/scan.h"

namespace seqfs {
namespace {

// Only another program's folder of MapFiles can be partitioned by hash. Its keys decide if it is.
bool MayBePartitioned(const Manifest& manifest, const Layout& layout) {
  return layout.shape == Shape::kFolder && !manifest.parts.empty() &&
         manifest.model.Find(kCreatorMetadataName).empty() &&
         std::ranges::all_of(manifest.parts, [](const PartInfo& part) {
           return part.is_map_file && !part.is_ours;
         });
}

}  // namespace

CatalogBuilder::CatalogBuilder(const ContainerFiles& files, ScanPlan plan, uint64_t inode_seed)
    : plan_(std::move(plan)),
      parts_(files, manifest(), Catalog{}, Snapshot::Source::kScan),
      namer_({TemporaryFile, files.cache, manifest().directory_time, inode_seed,
              [this](const Entry& lost, Entry& heir) { InheritIfSame(lost, heir); }}),
      progress_(manifest().parts.size()) {
  manifest().is_partitioned = MayBePartitioned(manifest(), files.layout);
}

void CatalogBuilder::AddNamedRow(std::string_view path, const Entry& entry) {
  const auto position = plan_.PositionOf(entry);
  if (position) CountLiveRecord(*position, entry.record->key);
  namer_.AddDirectoriesOf(path);
  const bool is_pinned = position || entry.attributes.IsDirectory();
  namer_.Add(path, entry, is_pinned ? Namer::Claim::kPinned : Namer::Claim::kSpecial);
}

void CatalogBuilder::AddLostFile(std::string_view path, const Entry& entry) {
  namer_.Add(path, entry, Namer::Claim::kDonor);
}

void CatalogBuilder::AddRecord(size_t position, Record record, uint64_t content_size) {
  const PartInfo& part = manifest().parts[position];
  const uint64_t number_in_folder = progress_[position].first_number + record.number;
  record.part = part.id;
  // With this, a commit keeps the records of a staged copy of foreign data in their order.
  if (part.is_staged && !part.is_checksummed) record.replaces = number_in_folder;
  if (part.header.key_class != manifest().model.key_class) manifest().is_partitioned = false;
  CountLiveRecord(position, record.key);
  KeyPath key = PathOfKey(parts_.PartOf(part.id)->format().key, record.key);
  if (key.path.empty()) key = {std::to_string(number_in_folder)};
  if (const auto folder = DirectoryOf(part.name); !folder.empty()) {
    key.path = JoinPath(folder, key.path);
  }
  namer_.AddDirectoriesOf(key.path);
  namer_.Add(key.path, ForeignEntry(std::move(record), content_size, key.ends_in_slash, part.mtime),
             Namer::ClaimOf(key));
}

void CatalogBuilder::Scan() {
  Scan([](size_t, const Record&) { return false; });
}

void CatalogBuilder::Scan(IsAdded is_added) {
  std::vector<ScanJob> jobs;
  std::vector<size_t> positions;
  for (size_t i = 0; i < progress_.size(); ++i) {
    PartInfo& part = manifest().parts[i];
    const uint64_t start = plan_.ScanStart(i);
    if (start == 0) continue;
    const Part& reader = *parts_.PartOf(part.id);
    if (part.records > 0) progress_[i].last_sort_key = reader.format().key.SortKey(part.last_key);
    const auto file = reader.Open()->raw;
    const uint64_t length = std::min(part.length, file->Size());
    if (length == part.length) part.tail_hash = TailHash(*file, part);
    part.records_end = std::max(part.records_end, start);
    if (start >= length) continue;
    jobs.push_back({&reader, {start, length - start}});
    positions.push_back(i);
  }
  ScanParts(jobs, parts_.files().task, [&](size_t job, const ScannedRange& found) {
    AddRange(positions[job], found, is_added);
  });
  NumberPartsBefore(progress_.size());
}

std::shared_ptr<Snapshot> CatalogBuilder::Finish() {
  Catalog catalog = namer_.Finish();
  return std::make_shared<Snapshot>(parts_.files(), std::move(manifest()), std::move(catalog),
                                    Snapshot::Source::kScan);
}

void CatalogBuilder::AddRange(size_t position, const ScannedRange& found, IsAdded is_added) {
  PartInfo& part = manifest().parts[position];
  PartProgress& progress = progress_[position];
  NumberPartsBefore(position);
  progress.first_number = records_in_folder_[DirectoryOf(part.name)];
  part.has_doubled_sync |= found.has_doubled_sync;
  part.gaps.insert(part.gaps.end(), found.gaps.begin(), found.gaps.end());
  for (const ScannedRecord& scanned : found.records) {
    Record record{.part = part.id,
                  .unit = scanned.unit,
                  .index = scanned.index,
                  .number = part.records,
                  .key = std::string(found.Key(scanned))};
    if (scanned.unit.offset < plan_.CountedEnd(position)) {
      record.number = progress.records_met_again++;
      if (is_added(position, record)) continue;
    } else {
      CountNewRecord(position, record);
    }
    AddRecord(position, std::move(record), scanned.content_size);
  }
}

void CatalogBuilder::CountNewRecord(size_t position, const Record& record) {
  PartInfo& part = manifest().parts[position];
  if (part.is_sorted) {
    std::string& last_sort_key = progress_[position].last_sort_key;
    std::string sort_key = parts_.PartOf(part.id)->format().key.SortKey(record.key);
    part.is_sorted = sort_key >= last_sort_key;
    last_sort_key = std::move(sort_key);
  }
  if (part.records++ == 0) part.first_key = record.key;
  part.last_key = record.key;
  part.keys_hash += Hash(record.key);
  part.records_end = record.unit.end();
}

void CatalogBuilder::CountLiveRecord(size_t position, std::string_view key) {
  ++manifest().parts[position].live_records;
  if (manifest().is_partitioned) {
    manifest().is_partitioned =
        parts_.key_class().Partition(key, manifest().parts.size()) == position;
  }
}

// The parts before `end` have been scanned, so it is known how many records they have.
void CatalogBuilder::NumberPartsBefore(size_t end) {
  for (; numbered_parts_ < end; ++numbered_parts_) {
    const PartInfo& part = manifest().parts[numbered_parts_];
    uint64_t& count = records_in_folder_[DirectoryOf(part.name)];
    progress_[numbered_parts_].first_number = std::exchange(count, count + part.records);
  }
}

// The heir gets the attributes of the lost file only if its content matches that file's checksums.
void CatalogBuilder::InheritIfSame(const Entry& lost, Entry& heir) {
  const uint64_t size = heir.attributes.size;
  found_lost_name_ = true;
  if (!heir.attributes.IsRegular() || lost.attributes.size != size ||
      (lost.record->checksums.empty() && size > 0)) {
    return;
  }
  Record checked = *heir.record;
  checked.checksums = lost.record->checksums;
  try {
    std::string piece;
    for (uint64_t done = 0; done < size; done += piece.size()) {
      piece.resize(std::min(kLargeValue, size - done));
      parts_.PartOf(checked.part)->Read(checked, size, done, piece);
    }
  } catch (const DamageError&) {
    return;
  }
  heir = lost;
  heir.record = std::move(checked);
  // The file's other hard links may not have found an heir, so this name stands alone.
  if (std::exchange(heir.attributes.links, 1) > 1) heir.attributes.inode = 0;
}

void ForEachRow(Cursor& rows, absl::FunctionRef<void(std::string_view key, Entry& entry)> visit) {
  for (Entry entry; rows.Next();) {
    Unpacker{rows.value()}(entry);
    visit(rows.key(), entry);
  }
}

}  // namespace seqfs
