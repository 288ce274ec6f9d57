#include "container/check/inspection.h"

#include "container/base/fail.h"
#include "container/base/observer.h"
#include "container/catalog/sorter.h"
#include "container/check/content_checker.h"
#include "container/parts/scan.h"
#include "container/parts/survey.h"
#include "container/work/sweep.h"

namespace seqfs {
namespace {

class Inspector {
 public:
  explicit Inspector(Core& core) : core_(core) {}

  Inspection Run() && {
    HoldNewestParts(*core_.reader().snapshot());
    core_.VerifyNames();
    snapshot_ = core_.reader().snapshot();
    const Findings findings = core_.condition().findings();
    for (const auto* lines : {&findings.faults, &findings.losses, &findings.hazards}) {
      result_.faults.insert(result_.faults.end(), lines->begin(), lines->end());
    }
    if (IsHiddenFolderTooOpen(core_.layout())) {
      result_.faults.push_back(
          fmt::format("{}: it shows the names in {} to users who may not read that; the next write "
                      "corrects this",
                      core_.layout().Hidden(), core_.layout().path));
    }
    CheckManifest();
    NoteNestedCopies();
    core_.Read([&](Tree& tree) {
      // A tree may be too deep to recurse over.
      for (uncollected_ = {{{}, tree.ChangedRoot(), std::string()}}; !uncollected_.empty();) {
        const auto [path, directory, origin] = std::move(uncollected_.back());
        uncollected_.pop_back();
        Collect(path, directory, origin);
      }
    });
    result_.files += stored_.count();
    ContentChecker contents(*snapshot_, stored_.Finish(), stored_size_, result_);
    CheckParts(contents);
    contents.Finish();
    return std::move(result_);
  }

 private:
  // A writer beside us is most likely to replace these.
  void HoldNewestParts(const Snapshot& snapshot) {
    const Layout& layout = snapshot.layout();
    if (layout.storage->IsRemote()) return;
    auto parts = snapshot.manifest().parts;
    std::ranges::sort(parts, std::greater(), &PartInfo::id);
    parts.resize(std::min(parts.size(), snapshot.files().pool->capacity() / 4));
    for (const PartInfo& part : parts) {
      try {
        snapshot.PartOf(part.id)->Pin();
        if (part.is_map_file) held_indexes_[layout.IndexPath(part)] = OpenIndex(layout, part);
      } catch (const Error&) {  // It is reported when its turn comes.
      }
    }
  }

  static std::shared_ptr<File> OpenIndex(const Layout& layout, const PartInfo& part) {
    if (!layout.storage->Stat(layout.IndexPath(part))) FailDamaged("missing");
    return FilePool(layout.storage).Open(layout.IndexPath(part))->checked;
  }

  void CheckManifest() {
    const Layout& layout = snapshot_->layout();
    const std::string path = layout.Hidden(kManifestName);
    try {
      if (layout.storage->Stat(path) && !ReadDocument(*layout.storage->Open(path), path).is_whole) {
        result_.faults.push_back(path + ": one of its two copies is damaged");
      }
    } catch (const DamageError&) {  // Opening has reported it.
    }
  }

  // `cp -r new.map old.map` makes one, where the user has meant to replace the old.
  void NoteNestedCopies() {
    const Layout& layout = snapshot_->layout();
    if (layout.shape != Shape::kMapFile || layout.storage->IsRemote()) return;
    for (const auto& [name, attributes] : layout.storage->List(layout.path)) {
      if (!attributes.IsDirectory() || IsHiddenName(name)) continue;
      Log(JoinPath(layout.path, name) + ": a folder inside a MapFile, which nothing reads");
    }
  }

  // Sorts stored files by their place, and reads the changed ones at once.
  void Collect(const std::string& path, const Inode* directory,
               const std::optional<std::string>& origin) {
    if (origin) {
      snapshot_->List(*origin, {}, [&](std::string_view name, Entry& entry) {
        if (directory != nullptr && directory->children.contains(name)) return true;
        if (entry.attributes.IsDirectory()) {
          uncollected_.emplace_back(JoinPath(path, name), nullptr, JoinPath(*origin, name));
        } else if (entry.record) {
          stored_.Add(ContentChecker::PlaceOf(entry.record->part, entry.record->unit.offset),
                      Pack(JoinPath(path, name), entry));
          stored_size_ += entry.attributes.size;
        }
        return true;
      });
    }
    if (directory == nullptr) return;
    const FrozenTree below(snapshot_);
    for (const auto& child : directory->children) {
      const Inode* inode = child.second;
      if (inode == nullptr) continue;
      const Attributes& attributes = inode->entry.attributes;
      if (attributes.IsDirectory())
        uncollected_.emplace_back(JoinPath(path, child.first), inode, inode->origin);
      if (!attributes.IsRegular()) continue;
      ++result_.files;
      if (auto cause = FindDamage(attributes.size,
                                  [&](auto at, auto out) { inode->Read(below, at, out); })) {
        result_.damaged_files[JoinPath(path, child.first)] = std::move(*cause);
        if (inode->entry.record && !inode->is_suspect)
          result_.damaged_parts.insert(inode->entry.record->part);
      }
    }
  }

  void CheckParts(ContentChecker& contents) {
    const auto gaps = DescribeGaps(*snapshot_);
    result_.faults.insert(result_.faults.end(), gaps.begin(), gaps.end());
    auto parts = snapshot_->manifest().parts;
    std::sort(parts.begin(), parts.end(), [](const auto& a, const auto& b) { return a.id < b.id; });
    for (const PartInfo& part : parts) {
      if (!part.gaps.empty() || part.has_doubled_sync) {
        (part.IsDamaged() ? result_.damaged_parts : result_.untidy_parts).insert(part.id);
      }
      try {
        CheckPart(part, contents);
      } catch (const Error& error) {
        if (error.code() != EIO && error.code() != EFBIG) throw;
        result_.faults.push_back(
            fmt::format("{}: {}", snapshot_->layout().DataPath(part), error.what()));
        result_.damaged_parts.insert(part.id);
      }
    }
  }

  // Reads the part as Hadoop would, which also meets the damage that no file's content shows.
  void CheckPart(const PartInfo& info, ContentChecker& contents) {
    const Part& part = *snapshot_->PartOf(info.id);
    const auto open = part.Open();
    PartInfo found;
    try {
      SetHeader(found, ReadHeader(*open->raw));
    } catch (const Error& error) {  // The comparison fails.
      if (error.kind() == ErrorKind::kServer) throw;
    }
    if (found.header_hash != info.header_hash) FailDamaged("the header is damaged");

    std::vector<IndexEntry> index = ReadIndex(info);
    size_t next_entry = 0;
    uint64_t records = 0;
    uint64_t keys_hash = 0;
    uint64_t previous_end = info.header.size;
    uint64_t unit_start = 0;
    const uint64_t length = std::min(info.length, open->raw->Size());
    ScanParts({{&part, {info.header.size, length - info.header.size}}}, snapshot_->files().task,
              [&](size_t, const ScannedRange& scanned) {
                if (info.gaps.empty() && !scanned.gaps.empty()) {
                  FailDamaged("damaged at offset {}: {}", scanned.gaps[0].span.offset,
                              scanned.gaps[0].cause);
                }
                contents.CheckBefore(info.id, scanned.span.end());
                for (const ScannedRecord& record : scanned.records) {
                  ++records;
                  keys_hash += Hash(scanned.Key(record));
                  if (record.index == 0)
                    unit_start = std::exchange(previous_end, record.unit.end());
                  while (next_entry < index.size() &&
                         index[next_entry].key == scanned.Key(record) &&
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
      const auto held = held_indexes_.find(layout.IndexPath(info));
      auto index =
          ReadMapIndex(held != held_indexes_.end() ? *held->second : *OpenIndex(layout, info),
                       info.header.key_class);
      if (index.empty() && info.records > 0 && info.is_checksummed) FailDamaged("it is empty");
      return index;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kServer) throw;
      NoteBadIndex(info, error.what());
      return {};
    }
  }

  void NoteBadIndex(const PartInfo& info, std::string_view cause) {
    result_.faults.push_back(fmt::format("{}: {}", snapshot_->layout().IndexPath(info), cause));
    result_.bad_indexes.insert(info.id);
  }

  Core& core_;
  std::shared_ptr<const Snapshot> snapshot_;
  std::map<std::string, std::shared_ptr<File>> held_indexes_;  // By path.
  std::vector<std::tuple<std::string, const Inode*, std::optional<std::string>>> uncollected_;
  Sorter stored_;
  uint64_t stored_size_ = 0;
  Inspection result_;
};

}  // namespace

Inspection Inspect(Core& core) { return Inspector(core).Run(); }

}  // namespace seqfs
