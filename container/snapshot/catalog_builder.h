#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <memory>
#include <string>
#include <vector>

#include "container/catalog/namer.h"
#include "container/snapshot/scan_plan.h"
#include "container/snapshot/snapshot.h"

namespace seqfs {

// Carries out a ScanPlan, and makes a catalog in temporary files from the records that it finds and
// the rows that it is given. Scanning, reconciling and salvaging all build on it.
class CatalogBuilder {
 public:
  // Says of a record that the scan has met again whether it has been added already.
  using IsAdded = absl::FunctionRef<bool(size_t position, const Record& record)>;

  // New inode numbers depend on `inode_seed`.
  CatalogBuilder(const ContainerFiles& files, ScanPlan plan, uint64_t inode_seed);
  CatalogBuilder(const CatalogBuilder&) = delete;
  CatalogBuilder& operator=(const CatalogBuilder&) = delete;

  [[nodiscard]] const ScanPlan& plan() const { return plan_; }

  // Adds a row under the name that it had. Its record, if it has one, is in a kept part.
  void AddNamedRow(std::string_view path, const Entry& entry);
  // Offers the attributes of a file whose part is gone to a record with its name and content.
  void AddLostFile(std::string_view path, const Entry& entry);
  // Adds a record under the name that its key asks for. That may be the record's number, so a call
  // from outside must come after Scan, which counts the records.
  void AddRecord(size_t position, Record record, uint64_t content_size);

  // Scans what the plan asks for, and adds the records. Call it once.
  void Scan();
  void Scan(IsAdded is_added);

  // Settles the names, and moves the manifest out of the plan. Nothing can be added afterwards.
  std::shared_ptr<Snapshot> Finish();
  // Whether a record has asked for the name of a lost file, whatever its content.
  [[nodiscard]] bool found_lost_name() const { return found_lost_name_; }

 private:
  struct PartProgress {
    uint64_t first_number = 0;  // The number of its first record among all those of its folder.
    uint64_t records_met_again = 0;
    std::string last_sort_key;
  };

  [[nodiscard]] Manifest& manifest() { return plan_.manifest(); }
  void AddRange(size_t position, const ScannedRange& found, IsAdded is_added);
  void CountNewRecord(size_t position, const Record& record);
  void CountLiveRecord(size_t position, std::string_view key);
  void NumberPartsBefore(size_t end);
  void InheritIfSame(const Entry& lost, Entry& heir);

  ScanPlan plan_;
  const Snapshot parts_;  // It has no names, and serves only to read the parts.
  Namer namer_;
  std::vector<PartProgress> progress_;
  size_t numbered_parts_ = 0;
  absl::flat_hash_map<std::string_view, uint64_t> records_in_folder_;
  bool found_lost_name_ = false;
};

// Visits the rows of a catalog's cursor with their row keys.
void ForEachRow(Cursor& rows, absl::FunctionRef<void(std::string_view key, Entry& entry)> visit);

}  // namespace seqfs
