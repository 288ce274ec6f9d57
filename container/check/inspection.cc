#include "container/check/inspection.h"

#include "container/base/observer.h"
#include "container/base/pipeline.h"
#include "container/catalog/sorter.h"
#include "container/parts/scan.h"

namespace seqfs {
namespace {

constexpr uint64_t kBatchSize = 4 * kMiB;

// Runs `read` over a file's content. Returns the damage that it met, if any.
std::optional<std::string> FindDamage(uint64_t size,
                                      absl::FunctionRef<void(uint64_t, std::span<char>)> read) {
  thread_local std::string piece(kLargeValue, '\0');
  try {
    for (uint64_t done = 0; done < size; done += piece.size()) {
      read(done, std::span(piece).first(std::min<uint64_t>(piece.size(), size - done)));
    }
  } catch (const Error& error) {
    if (error.code() != EIO) throw;
    return error.what();
  }
  return std::nullopt;
}

class Inspector {
 public:
  explicit Inspector(Session& session) : session_(session) {}

  Inspection Run() && {
    session_.VerifyNames();
    snapshot_ = session_.snapshot();
    result_.faults = session_.faults();
    CheckManifest();
    CheckParts();
    session_.Read([&](Tree& tree) { Collect(tree, {}, tree.ChangedRoot(), std::string()); });
    CheckStoredFiles();
    return std::move(result_);
  }

 private:
  using Stored = std::pair<std::string, Entry>;

  void CheckManifest() {
    const Layout& layout = snapshot_->layout();
    const std::string path = layout.Hidden(kManifestName);
    try {
      if (layout.storage->Stat(path) && !ReadDocument(*layout.storage->Open(path), path).is_whole) {
        result_.faults.push_back(path + ": one of its two copies is damaged");
      }
    } catch (const DamageError&) {  // The session has reported it.
    }
  }

  // Sorts stored files by their place, and reads the changed ones at once.
  void Collect(Tree& tree, const std::string& path, const Inode* directory,
               const std::optional<std::string>& origin) {
    if (origin) {
      snapshot_->List(*origin, {}, [&](std::string_view name, Entry& entry) {
        if (directory != nullptr && directory->children.contains(name)) return true;
        if (entry.attributes.IsDirectory()) {
          Collect(tree, JoinPath(path, name), nullptr, JoinPath(*origin, name));
        } else if (entry.record) {
          std::string place;
          AppendU64(place, entry.record->part);
          AppendU64(place, entry.record->unit.offset);
          stored_.Add(place, Pack(JoinPath(path, name), entry));
          stored_size_ += entry.attributes.size;
        }
        return true;
      });
    }
    if (directory == nullptr) return;
    for (const auto& child : directory->children) {
      const Inode* inode = child.second;
      if (inode == nullptr) continue;
      const Attributes& attributes = inode->entry.attributes;
      if (attributes.IsDirectory())
        Collect(tree, JoinPath(path, child.first), inode, inode->origin);
      if (!attributes.IsRegular()) continue;
      ++result_.files;
      if (auto cause =
              FindDamage(attributes.size, [&](auto at, auto out) { inode->Read(at, out); })) {
        result_.damaged_files[JoinPath(path, child.first)] = std::move(*cause);
        if (inode->entry.record && !inode->is_suspect)
          result_.damaged_parts.insert(inode->entry.record->part);
      }
    }
  }

  void CheckStoredFiles() {
    using Findings = std::vector<std::pair<Stored, std::string>>;
    Progress progress("checking", stored_size_);
    result_.files += stored_.count();
    Pipeline<Findings> pipeline([&](const Findings& findings) {
      for (const auto& [file, cause] : findings) {
        result_.damaged_files[file.first] = cause;
        result_.damaged_parts.insert(file.second.record->part);
      }
    });
    const auto rows = stored_.Finish();
    for (bool more = rows->Next(); more;) {
      std::vector<Stored> batch;
      for (uint64_t size = 0; more && size < kBatchSize; more = rows->Next()) {
        const uint64_t file_size =
            batch.emplace_back(Unpack<Stored>(rows->value())).second.attributes.size;
        size += file_size + kKiB;
        progress.Advance(file_size);
      }
      pipeline.Submit([this, files = std::move(batch)] {
        Findings findings;
        for (const Stored& file : files) {
          const Record& record = *file.second.record;
          const uint64_t size = file.second.attributes.size;
          const Part& part = *snapshot_->PartOf(record.part);
          if (auto cause =
                  FindDamage(size, [&](auto at, auto out) { part.Read(record, size, at, out); })) {
            findings.emplace_back(file, std::move(*cause));
          }
        }
        return findings;
      });
    }
    pipeline.Drain();
  }

  void CheckParts() {
    const auto gaps = DescribeGaps(*snapshot_);
    result_.faults.insert(result_.faults.end(), gaps.begin(), gaps.end());
    for (const PartInfo& part : snapshot_->manifest().parts) {
      if (!part.gaps.empty() || part.has_doubled_sync) {
        (part.IsDamaged() ? result_.damaged_parts : result_.untidy_parts).insert(part.id);
      }
      try {
        CheckPart(part);
      } catch (const Error& error) {
        if (error.code() != EIO && error.code() != EFBIG) throw;
        result_.faults.push_back(
            fmt::format("{}: {}", snapshot_->layout().DataPath(part), error.what()));
        result_.damaged_parts.insert(part.id);
      }
    }
  }

  // Reads the part as Hadoop would, which also meets the damage that no file's content shows.
  void CheckPart(const PartInfo& info) {
    const Part& part = *snapshot_->PartOf(info.id);
    const auto open = part.Open();
    PartInfo found;
    try {
      SetHeader(found, ReadHeader(*open->raw));
    } catch (const Error& error) {  // The comparison fails.
      if (error.code() == EREMOTEIO) throw;
    }
    if (found.header_hash != info.header_hash) FailDamaged("the header is damaged");

    std::vector<IndexEntry> index = ReadIndex(info);
    size_t next_entry = 0;
    uint64_t records = 0;
    uint64_t keys_hash = 0;
    uint64_t previous_end = info.header.size;
    uint64_t unit_start = 0;
    const uint64_t length = std::min(info.length, open->raw->Size());
    ScanParts({{&part, {info.header.size, length - info.header.size}}},
              [&](size_t, const Stretch& stretch) {
                if (info.gaps.empty() && !stretch.gaps.empty()) {
                  FailDamaged("damaged at offset {}: {}", stretch.gaps[0].span.offset,
                              stretch.gaps[0].cause);
                }
                for (const ScannedRecord& record : stretch.records) {
                  ++records;
                  keys_hash += Hash(stretch.Key(record));
                  if (record.index == 0)
                    unit_start = std::exchange(previous_end, record.unit.end());
                  while (next_entry < index.size() &&
                         index[next_entry].key == stretch.Key(record) &&
                         (index[next_entry].offset == unit_start ||
                          index[next_entry].offset == record.unit.offset)) {
                    ++next_entry;
                  }
                }
              });
    if (next_entry < index.size()) NoteBadIndex(info, "it does not match the data");
    if (records != info.records) FailDamaged("it has {} records, not {}", records, info.records);
    if (info.is_checksummed && keys_hash != info.keys_hash) FailDamaged("a key has changed");
    if (open->checked != open->raw) {
      for (Input in(*open->checked, {0, length}, kMiB); !in.AtEnd();)
        in.Take(std::min(kMiB, in.remaining()));
    }
  }

  std::vector<IndexEntry> ReadIndex(const PartInfo& info) {
    if (!info.is_map_file) return {};
    const Layout& layout = snapshot_->layout();
    try {
      if (!layout.storage->Stat(layout.IndexPath(info))) FailDamaged("missing");
      auto index = ReadMapIndex(*FilePool(layout.storage).Open(layout.IndexPath(info))->checked,
                                info.header.key_class);
      if (index.empty() && info.records > 0 && info.is_checksummed) FailDamaged("it is empty");
      return index;
    } catch (const Error& error) {
      if (error.code() == EREMOTEIO) throw;
      NoteBadIndex(info, error.what());
      return {};
    }
  }

  void NoteBadIndex(const PartInfo& info, std::string_view cause) {
    result_.faults.push_back(fmt::format("{}: {}", snapshot_->layout().IndexPath(info), cause));
    result_.bad_indexes.insert(info.id);
  }

  Session& session_;
  std::shared_ptr<const Snapshot> snapshot_;
  Sorter stored_;
  uint64_t stored_size_ = 0;
  Inspection result_;
};

}  // namespace

Inspection Inspect(Session& session) { return Inspector(session).Run(); }

}  // namespace seqfs
