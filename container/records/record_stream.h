#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "container/open/recovery.h"
#include "container/parts/slices.h"
#include "container/records/record_range.h"

namespace seqfs {

// Takes the records of all parts of a container in order, once or as they appear.
class RecordStream final : SliceReader<RecordRange> {
 public:
  // Gets some whole records of a part with that header, in the form of RecordRange::text.
  using Receiver = std::function<void(const Header& header, std::string_view text)>;

  // `format` may be null.
  RecordStream(std::string location, const ReadOptions& options, const LineFormat* format,
               Receiver receive)
      : location_(std::move(location)),
        options_(options),
        format_(format),
        receive_(std::move(receive)) {}

  ReadResult Run() &&;

 private:
  // How far one part has been read.
  struct Bookmark {
    uint64_t identity = 0;
    uint64_t offset = 0;
    uint64_t length = 0;  // Of the part when it was last read.
    uint64_t keys_hash = 0;
    bool has_gaps = false;
    TableSizes table_sizes{};  // Guarded by mutex_.
  };

  struct Job {
    const PartInfo* info;
    Bookmark* bookmark;
    const PartInfo* checksummed;  // The part in the catalog, if that has its checksums.
  };

  // Reads what is there and has not been read. Returns false once the limit is reached.
  bool ReadPass();
  Recovered Open();
  void NoteFindings(const Findings& findings, const Layout& layout);
  void RefuseIfRewritten(const Manifest& present, const std::optional<Manifest>& committed) const;
  Bookmark& BookmarkOf(const PartInfo& part, const Manifest& present);
  void NoteUnknownClasses(const Header& header);
  void NoteDamage(const std::string& message);
  void NoteGaps(const Job& job, const Part& part, const RecordRange& range, uint64_t before);
  void LogOnce(const std::string& message);
  void Pause(std::chrono::steady_clock::duration last_pass) const;

  RecordRange Read(size_t job, Span range, uint64_t stop, Turn turn) override;
  bool IsStillValid(size_t job, const RecordRange& range) override;
  bool Consume(size_t job, RecordRange& range) override;
  void NoteSliceDone(uint64_t /*size*/) override { options_.task.FailIfCancelled(); }

  const std::string location_;
  const ReadOptions& options_;
  const LineFormat* format_;
  const Receiver receive_;
  ReadResult result_;
  bool has_opened_ = false;
  std::map<std::string, Bookmark> bookmarks_;  // By the part's name.
  std::set<std::string> said_;
  std::set<std::string> suspected_;  // The findings of the last pass.
  int failed_passes_ = 0;            // In a row.

  // Of the pass under way.
  std::vector<ScanJob> scans_;
  std::vector<Job> jobs_;
  std::shared_ptr<const Snapshot> cataloged_;

  std::mutex mutex_;  // Guards what jobs share with the calling thread.
  std::vector<std::string> spare_buffers_;
  std::optional<uint64_t> wanted_ = options_.limit;
};

}  // namespace seqfs
