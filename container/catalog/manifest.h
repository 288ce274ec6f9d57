#pragma once

// One state of a container: its parts, and the tables of the catalog that describes them.

#include <string>
#include <vector>

#include "container/base/hash.h"
#include "container/catalog/lineage.h"
#include "container/catalog/table.h"
#include "container/format/sequence_reader.h"

namespace seqfs {

// Changing one file rewrites its part, which at this size takes about a second.
constexpr uint64_t kDefaultPartSize = 256 * kMiB;

struct PartInfo {
  uint64_t id = 0;
  std::string name{};  // Below the folder; empty for the only part of the other shapes.
  bool is_map_file = false;
  Header header{};  // Without its metadata.
  uint64_t header_hash = 0;
  uint64_t length = 0;
  uint64_t tail_hash = 0;
  Time mtime{};

  bool is_staged = false;       // Not yet where Hadoop looks.
  bool is_ours = false;         // Made by seqfs, which may therefore merge and rename it.
  bool is_checksummed = false;  // Written by seqfs, so a difference in its bytes is damage.
  bool is_trusted = false;      // Only in a survey, and not stored: the file was not opened.
  uint64_t records = 0;
  uint64_t live_records = 0;  // Those that the catalog still refers to.
  uint64_t records_end = 0;   // Where the last whole record ends.
  uint64_t keys_hash = 0;     // The sum of the keys' hashes.
  bool is_sorted = true;
  std::string first_key{};
  std::string last_key{};
  bool has_doubled_sync = false;
  std::vector<Gap> gaps{};
  uint64_t folder_digest = 0;  // As in PartLabels; 0 unless the part is called part-NNNNN.
  uint64_t change_stamp = 0;   // Differs after any write to the file, and in every copy of it.
  // For a staged part: the sums of WeightOf for all its records, and for the dead ones.
  uint64_t weight = 0;
  uint64_t dead_weight = 0;

  // The same in every copy of the part, and for no other part.
  [[nodiscard]] uint64_t Identity() const { return Hash(header.marker); }
  [[nodiscard]] bool HasDeadRecords() const { return live_records < records; }
  // Whether records follow a gap or lie in one. Any other gap is only a torn tail.
  [[nodiscard]] bool IsDamaged() const {
    return std::ranges::any_of(gaps, [&](const Gap& gap) {
      return gap.span.offset < records_end || gap.StartsAnotherFile();
    });
  }
  [[nodiscard]] bool HasTornTail() const {
    return !gaps.empty() && gaps.back().span.end() == length;
  }
  // Another program's open file.
  [[nodiscard]] bool IsInUse() const { return name.ends_with(".tmp"); }

  static void Fields(auto& self, auto& archive) {
    archive(self.id, self.name, self.is_map_file, self.header, self.header_hash, self.length,
            self.tail_hash, self.mtime, self.is_staged, self.is_ours, self.is_checksummed,
            self.records, self.live_records, self.records_end, self.keys_hash, self.is_sorted,
            self.first_key, self.last_key, self.has_doubled_sync, self.gaps);
    archive.Extensible(self.folder_digest, self.change_stamp, self.weight, self.dead_weight);
  }
};

struct TableInfo {
  uint64_t id = 0;
  TableRoot root{};

  static void Fields(auto& self, auto& archive) { archive(self.id, self.root); }
};

struct Manifest {
  // For new parts.
  Header model{};
  bool has_map_files = true;
  uint64_t part_size = kDefaultPartSize;
  bool is_partitioned = false;  // Every key is in the part that Hadoop's HashPartitioner names.

  // Parts and tables draw their ids from one counter, so the rows that refer to a part are all in
  // tables with a higher id.
  uint64_t next_id = 1;
  uint64_t next_inode = 2;
  uint64_t next_part_number = 0;
  Time directory_time{};  // Of implied directories.

  std::vector<PartInfo> parts{};    // Published ones first, by name.
  std::vector<TableInfo> tables{};  // Newest first.

  Lineage lineage{};
  // Tables from this id on may hold names that were removed, and the next commit merges them.
  uint64_t purge_from = UINT64_MAX;

  bool is_format_1 = false;  // Not stored: it was read from that format, which has no lineage.

  static void Fields(auto& self, auto& archive) {
    archive(self.model, self.has_map_files, self.part_size, self.is_partitioned, self.next_id,
            self.next_inode, self.next_part_number, self.directory_time, self.parts, self.tables);
    archive.Extensible(self.lineage, self.purge_from);
  }
};

// Whether the manifest at the start of a journal stands on the commit `committed`.
bool BuildsOn(const Manifest& journaled, const Manifest& committed);

// `version` is that of the sealed file which holds `body`.
Manifest UnpackManifest(std::string_view body, uint64_t version);
// Throws DamageError if neither copy in the file is sound.
Manifest ReadManifest(Storage& storage, const std::string& path);

}  // namespace seqfs
