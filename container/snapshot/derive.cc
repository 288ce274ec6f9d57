#include "container/snapshot/derive.h"

#include <algorithm>
#include <charconv>

#include "container/base/fail.h"
#include "container/base/observer.h"
#include "container/catalog/namer.h"
#include "container/naming/names.h"
#include "container/parts/scan.h"

namespace seqfs {
namespace {

using Claim = Namer::Claim;

// Above the number in any name such as "part-00007" or "part-r-00007".
uint64_t NextPartNumber(const std::vector<PartInfo>& parts, uint64_t at_least) {
  for (const PartInfo& part : parts) {
    const size_t digits = part.name.find_first_of("0123456789");
    uint32_t number = 0;
    if (part.name.starts_with("part-") && digits != std::string::npos) {
      std::from_chars(&part.name[digits], part.name.data() + part.name.size(), number);
      at_least = std::max<uint64_t>(at_least, uint64_t{number} + 1);
    }
  }
  return at_least;
}

class Deriver {
 public:
  Deriver(const ContainerFiles& files, const Survey& survey, const Snapshot* earlier, Reuse reuse,
          bool keeps_names)
      : files_(files),
        earlier_(earlier),
        reuse_(reuse),
        keeps_names_(keeps_names),
        manifest_(StartManifest(survey)),
        namer_({TemporaryFile, files.cache, manifest_.directory_time,
                reuse == Reuse::kLocations ? 0 : manifest_.next_id,
                [this](const Entry& donor, Entry& heir) { Inherit(donor, heir); }}) {}

  // Null if the parts have nothing to do with the earlier ones.
  std::shared_ptr<Snapshot> Run() && {
    MatchParts();
    ChooseModel();
    reader_.emplace(files_, manifest_, Catalog{}, Snapshot::Source::kScan);
    manifest_.is_partitioned =
        files_.layout.shape == Shape::kFolder && !manifest_.parts.empty() &&
        manifest_.model.Find(kCreatorMetadataName).empty() &&
        std::all_of(manifest_.parts.begin(), manifest_.parts.end(),
                    [](const PartInfo& part) { return part.is_map_file && !part.is_ours; });
    if (keeps_names_ || reuse_ == Reuse::kSalvage) manifest_.lineage = earlier_->manifest().lineage;
    if (keeps_names_) CarryOverNames();
    Scan();
    if (earlier_ != nullptr && reuse_ == Reuse::kLocations) CarryOverLocations();
    Catalog catalog = namer_.Finish();
    if (keeps_names_ && positions_.empty() && !has_heir_ && !manifest_.parts.empty() &&
        !earlier_->manifest().parts.empty()) {
      return nullptr;
    }
    return std::make_shared<Snapshot>(files_, std::move(manifest_), std::move(catalog),
                                      Snapshot::Source::kScan);
  }

 private:
  struct PartState {
    uint64_t scan_from = 0;     // 0 for no scan.
    uint64_t known_end = 0;     // In salvage: records before it keep their checksummed rows.
    uint64_t first_number = 0;  // Among the records of its folder.
    std::string last_sort_key{};
  };

  Manifest StartManifest(const Survey& survey) const {
    Manifest manifest = ManifestOf(survey);
    if (earlier_ == nullptr || reuse_ == Reuse::kLocations) return manifest;
    const Manifest& before = earlier_->manifest();
    manifest.part_size = before.part_size;
    manifest.next_id = before.next_id;
    manifest.next_inode = before.next_inode;
    manifest.next_part_number = std::max(manifest.next_part_number, before.next_part_number);
    manifest.directory_time = before.directory_time;
    for (PartInfo& part : manifest.parts) {
      if (!part.is_staged) part.id = manifest.next_id++;
    }
    return manifest;
  }

  void MatchParts() {
    for (size_t i = 0; i < manifest_.parts.size(); ++i) {
      PartInfo& part = manifest_.parts[i];
      const PartInfo* known = earlier_ != nullptr && !part.is_staged
                                  ? FindPart(earlier_->manifest().parts, part.name)
                                  : nullptr;
      Likeness likeness =
          known != nullptr ? Compare(*known, part, files_.layout, *files_.pool) : Likeness::kOther;
      if (reuse_ == Reuse::kLocations && likeness == Likeness::kSame &&
          known->change_stamp != part.change_stamp) {
        likeness = Likeness::kOther;
      }
      states_.push_back({.scan_from = part.header.size});
      if (likeness != Likeness::kOther) KeepPart(i, *known, likeness);
    }
    if (earlier_ == nullptr) return;
    for (const PartInfo& known : earlier_->manifest().parts) {
      if (!known.is_staged) continue;
      manifest_.parts.push_back(known);
      states_.emplace_back();
      KeepPart(states_.size() - 1, known, Likeness::kSame);
    }
  }

  // The header on disk counts only if all parts are new: that of a known part may be damaged.
  void ChooseModel() {
    if (earlier_ == nullptr || reuse_ == Reuse::kLocations) return;
    const bool knows_a_part = std::any_of(positions_.begin(), positions_.end(), [&](auto kept) {
      return !manifest_.parts[kept.second].is_staged;
    });
    if (!knows_a_part && manifest_.model.size != 0) return;
    manifest_.model = earlier_->manifest().model;
    manifest_.has_map_files = earlier_->manifest().has_map_files;
  }

  void KeepPart(size_t position, const PartInfo& known, Likeness likeness) {
    PartInfo& part = manifest_.parts[position];
    PartState& state = states_[position];
    const PartInfo found = std::exchange(part, known);
    positions_[known.id] = position;
    part.live_records = 0;
    part.mtime = found.mtime;
    part.change_stamp = found.change_stamp;
    if (reuse_ == Reuse::kLocations) part.id = found.id;
    state.scan_from = likeness == Likeness::kGrown ? known.records_end : 0;
    if (reuse_ == Reuse::kSalvage) {
      state.scan_from = known.header.size;
      state.known_end = known.records_end;
    }
    if (state.scan_from == 0) return;
    if (likeness == Likeness::kGrown) part.length = found.length;
    std::erase_if(part.gaps, [&](const Gap& gap) { return gap.span.offset >= state.scan_from; });
    if (part.records > 0)
      state.last_sort_key = Writable(part.header.key_class).SortKey(part.last_key);
  }

  [[nodiscard]] std::optional<size_t> PositionOf(const Entry& entry) const {
    const auto found = entry.record ? positions_.find(entry.record->part) : positions_.end();
    return found != positions_.end() ? std::optional(found->second) : std::nullopt;
  }

  void ForEachEarlierRow(absl::FunctionRef<void(std::string_view, Entry&)> visit) const {
    const Catalog& catalog = earlier_->catalog();
    const auto rows = reuse_ == Reuse::kSalvage ? catalog.SalvageRows() : catalog.Rows();
    for (Entry entry; rows->Next();) {
      Unpacker{rows->value()}(entry);
      visit(rows->key(), entry);
    }
  }

  void CarryOverNames() {
    absl::flat_hash_map<uint64_t, uint32_t> surviving_links;
    ForEachEarlierRow([&](std::string_view, Entry& entry) {
      if (entry.attributes.links > 1 && (!entry.record || PositionOf(entry))) {
        ++surviving_links[entry.attributes.inode];
      }
    });
    ForEachEarlierRow([&](std::string_view key, Entry& entry) {
      const std::string path = RowPath(key);
      const auto position = PositionOf(entry);
      if (!position && entry.attributes.IsRegular()) return namer_.Add(path, entry, Claim::kDonor);
      if (!position && (entry.is_implied || (entry.record && entry.inherits_access))) return;
      if (position) {
        CountRecord(*position, entry.record->key);
        if (reuse_ == Reuse::kSalvage) {
          salvaged_.emplace_back(*position, entry.record->unit.offset, entry.record->index);
        }
      } else {
        entry.record.reset();
      }
      if (entry.attributes.links > 1)
        entry.attributes.links = surviving_links[entry.attributes.inode];
      namer_.AddDirectoriesOf(path);
      namer_.Add(path, entry,
                 position || entry.attributes.IsDirectory() ? Claim::kPinned : Claim::kSpecial);
    });
    std::sort(salvaged_.begin(), salvaged_.end());
  }

  void CarryOverLocations() {
    ForEachEarlierRow([&](std::string_view, Entry& entry) {
      if (const auto position = PositionOf(entry)) {
        AddRecord(*position, std::move(*entry.record), entry.attributes.size);
      }
    });
  }

  void Scan() {
    std::vector<ScanJob> jobs;
    std::vector<size_t> positions;
    for (size_t i = 0; i < states_.size(); ++i) {
      PartInfo& part = manifest_.parts[i];
      const uint64_t from = states_[i].scan_from;
      if (from == 0) continue;
      const Part& reader = *reader_->PartOf(part.id);
      const auto file = reader.Open()->raw;
      const uint64_t length = std::min(part.length, file->Size());
      if (length == part.length) part.tail_hash = TailHash(*file, part);
      part.records_end = std::max(part.records_end, from);
      if (from >= length) continue;
      jobs.push_back({&reader, {from, length - from}});
      positions.push_back(i);
    }
    ScanParts(jobs, files_.task,
              [&](size_t job, const ScannedRange& found) { AddRange(positions[job], found); });
    NumberPartsUpTo(states_.size());
  }

  // The parts before `end` have been scanned, so their records can be counted.
  void NumberPartsUpTo(size_t end) {
    for (; numbered_ < end; ++numbered_) {
      const PartInfo& part = manifest_.parts[numbered_];
      uint64_t& count = folder_counts_[DirectoryOf(part.name)];
      states_[numbered_].first_number = std::exchange(count, count + part.records);
    }
  }

  void AddRange(size_t position, const ScannedRange& found) {
    PartInfo& part = manifest_.parts[position];
    PartState& state = states_[position];
    NumberPartsUpTo(position);
    state.first_number = folder_counts_[DirectoryOf(part.name)];
    const Writable& key_class = reader_->PartOf(part.id)->format().key;
    part.has_doubled_sync |= found.has_doubled_sync;
    part.gaps.insert(part.gaps.end(), found.gaps.begin(), found.gaps.end());
    for (const ScannedRecord& scanned : found.records) {
      Record record{.part = part.id,
                    .unit = scanned.unit,
                    .index = scanned.index,
                    .number = part.records,
                    .key = std::string(found.Key(scanned))};
      if (scanned.unit.offset < state.known_end) {
        record.number = salvage_numbers_[position]++;
        if (std::binary_search(salvaged_.begin(), salvaged_.end(),
                               std::tuple(position, scanned.unit.offset, scanned.index))) {
          continue;
        }
      } else {
        if (part.is_sorted) {
          std::string sort_key = key_class.SortKey(record.key);
          part.is_sorted = sort_key >= state.last_sort_key;
          state.last_sort_key = std::move(sort_key);
        }
        if (part.records++ == 0) part.first_key = record.key;
        part.last_key = record.key;
        part.keys_hash += Hash(record.key);
        part.records_end = scanned.unit.end();
      }
      AddRecord(position, std::move(record), scanned.content_size);
    }
  }

  void CountRecord(size_t position, std::string_view key) {
    PartInfo& part = manifest_.parts[position];
    ++part.live_records;
    manifest_.is_partitioned =
        manifest_.is_partitioned &&
        reader_->key_class().Partition(key, manifest_.parts.size()) == position;
  }

  void AddRecord(size_t position, Record record, uint64_t content_size) {
    const PartInfo& part = manifest_.parts[position];
    record.part = part.id;
    if (part.is_staged && !part.is_checksummed) {  // A commit then keeps its records in order.
      record.replaces = states_[position].first_number + record.number;
    }
    if (part.header.key_class != manifest_.model.key_class) manifest_.is_partitioned = false;
    CountRecord(position, record.key);
    KeyPath key = PathOfKey(reader_->PartOf(part.id)->format().key, record.key);
    if (key.path.empty()) key = {std::to_string(states_[position].first_number + record.number)};
    if (const auto folder = DirectoryOf(part.name); !folder.empty()) {
      key.path = JoinPath(folder, key.path);
    }
    namer_.AddDirectoriesOf(key.path);
    namer_.Add(key.path,
               ForeignEntry(std::move(record), content_size, key.ends_in_slash, part.mtime),
               Namer::ClaimOf(key));
  }

  void Inherit(const Entry& donor, Entry& heir) {
    const uint64_t size = heir.attributes.size;
    has_heir_ = true;
    if (!heir.attributes.IsRegular() || donor.attributes.size != size ||
        (donor.record->checksums.empty() && size > 0)) {
      return;
    }
    Record checked = *heir.record;
    checked.checksums = donor.record->checksums;
    try {
      std::string piece;
      for (uint64_t done = 0; done < size; done += piece.size()) {
        piece.resize(std::min(kLargeValue, size - done));
        reader_->PartOf(checked.part)->Read(checked, size, done, piece);
      }
    } catch (const DamageError&) {
      return;
    }
    heir = donor;
    heir.record = std::move(checked);
    // Its other names may have fared otherwise.
    if (std::exchange(heir.attributes.links, 1) > 1) heir.attributes.inode = 0;
  }

  const ContainerFiles& files_;
  const Snapshot* earlier_;
  const Reuse reuse_;
  const bool keeps_names_;
  bool has_heir_ = false;
  Manifest manifest_;
  Namer namer_;
  std::optional<Snapshot> reader_;
  std::vector<PartState> states_;
  absl::flat_hash_map<uint64_t, size_t> positions_;  // Of the parts that are kept, by earlier id.
  size_t numbered_ = 0;
  absl::flat_hash_map<std::string_view, uint64_t> folder_counts_;
  std::vector<std::tuple<size_t, uint64_t, uint32_t>> salvaged_;
  absl::flat_hash_map<size_t, uint64_t> salvage_numbers_;
};

}  // namespace

Manifest ManifestOf(const Survey& survey) {
  Manifest manifest{.model = survey.model,
                    .has_map_files = survey.parts.empty() || survey.parts[0].is_map_file,
                    .next_part_number = NextPartNumber(survey.parts, 0),
                    .parts = survey.parts};
  manifest.lineage.container = survey.container;
  for (PartInfo& part : manifest.parts) {
    if (!part.is_staged) part.id = manifest.next_id++;
    manifest.directory_time = std::max(manifest.directory_time, part.mtime);
  }
  return manifest;
}

std::shared_ptr<Snapshot> Derive(const ContainerFiles& files, const Survey& survey,
                                 const Snapshot* earlier, Reuse reuse) {
  const bool keeps_names = earlier != nullptr && reuse != Reuse::kLocations;
  if (auto derived = Deriver(files, survey, earlier, reuse, keeps_names).Run()) return derived;
  return Deriver(files, survey, earlier, reuse, false).Run();
}

}  // namespace seqfs
