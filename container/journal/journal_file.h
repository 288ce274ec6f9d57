#pragma once

#include <memory>
#include <string>

#include "container/base/cache.h"
#include "container/storage/storage.h"

namespace seqfs {

// The data of written files, where it lies in a journal. It stays readable after the journal has
// been replaced. Thread-safe.
class JournalFile {
 public:
  JournalFile(std::shared_ptr<File> file, uint64_t seal, std::string path)
      : file_(std::move(file)), seal_(seal), path_(std::move(path)) {}

  // Fills `out` from `from_end` bytes before the end of a record, after checking the whole record.
  void Read(Span record, uint64_t from_end, std::span<char> out) const;

 private:
  std::shared_ptr<File> file_;
  uint64_t seal_;
  std::string path_;
  mutable Cache partly_read_records_{uint64_t{4} << 20};
};

// Where a journal holds the data of one change.
struct JournalData {
  std::shared_ptr<const JournalFile> file;
  Span record;
};

}  // namespace seqfs
