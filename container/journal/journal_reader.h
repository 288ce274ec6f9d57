#pragma once

#include <memory>
#include <optional>
#include <string>

#include "container/catalog/lineage.h"
#include "container/format/sealed_file.h"
#include "container/journal/change.h"
#include "container/journal/journal_file.h"

namespace seqfs {

// Each file of a journal starts with two copies of one record. In the first file that is the
// manifest which the journal builds on, and in a later one the id of the file before it.
constexpr uint64_t kStartRecords = 2;

// Reads the changes in one file of a journal, in order. A gap after the last synced record is a
// torn tail, at which reading ends. A gap before it is damage, after which reading goes on.
class JournalReader {
 public:
  struct Step {
    Change change{};  // Its views last until the next call.
    JournalData data{};
    Lookback lookback{};
    uint64_t lost = 0;  // Damaged records just before this one.
  };

  // Throws DamageError if both copies of the start are lost.
  JournalReader(std::shared_ptr<File> file, const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] uint64_t id() const { return scanner_.id(); }
  [[nodiscard]] uint64_t version() const { return scanner_.version(); }
  [[nodiscard]] const std::string& start() const { return start_; }

  std::optional<Step> Next();

  // For appending after the last record that was returned.
  [[nodiscard]] Sealer End() const {
    return {scanner_.id(), end_, next_number_, scanner_.version()};
  }
  // The runs with changes among the records that were returned.
  [[nodiscard]] const std::vector<JournalRun>& runs() const { return runs_; }
  // The id of the file that takes over from this one; 0 unless a record that was returned names it.
  [[nodiscard]] uint64_t successor() const { return successor_; }
  // Whether some record says that the record with this number has been synced.
  bool WasSynced(uint64_t number);

 private:
  void NoteInRun(const Change& change);

  std::shared_ptr<File> file_;
  std::string path_;
  SealedScanner scanner_;
  std::string start_;
  std::shared_ptr<const JournalFile> data_;
  uint64_t next_number_ = 0;
  uint64_t end_ = 0;
  uint64_t run_id_ = 0;
  uint64_t successor_ = 0;
  std::vector<JournalRun> runs_;
  std::optional<uint64_t> synced_records_;
};

}  // namespace seqfs
