#pragma once

#include <memory>
#include <optional>
#include <string>

#include "container/catalog/manifest.h"
#include "container/format/sealed_file.h"
#include "container/journal/change.h"
#include "container/journal/journal_file.h"

namespace seqfs {

// A journal starts with two copies of the manifest that it builds on.
constexpr uint64_t kManifestRecords = 2;

// Reads a journal's changes in order. A gap after the last synced record is a torn tail, at which
// reading ends. A gap before it is damage, after which reading goes on.
class JournalReader {
 public:
  struct Step {
    Change change{};  // Its views last until the next call.
    JournalData data{};
    Lookback lookback{};
    uint64_t lost = 0;  // Damaged records just before this one.
  };

  // Throws DamageError if the manifest is lost.
  JournalReader(std::shared_ptr<File> file, const std::string& path);

  [[nodiscard]] const Manifest& manifest() const { return manifest_; }
  // A journal of format 1 does not name the commit that it builds on, but its successor has to.
  void SetBaseCommit(uint64_t commit) { manifest_.lineage.commit = commit; }
  std::optional<Step> Next();

  // For appending after the last record that was returned.
  [[nodiscard]] Sealer End() const {
    return {scanner_.id(), end_, next_number_, scanner_.version()};
  }
  // The runs with changes among the records that were returned.
  [[nodiscard]] const std::vector<JournalRun>& runs() const { return runs_; }

 private:
  bool WasSynced(uint64_t number);
  void NoteInRun(const Change& change);

  std::shared_ptr<File> file_;
  std::string path_;
  SealedScanner scanner_;
  Manifest manifest_;
  std::shared_ptr<const JournalFile> data_;
  uint64_t next_number_ = 0;
  uint64_t end_ = 0;
  uint64_t run_id_ = 0;
  std::vector<JournalRun> runs_;
  std::optional<uint64_t> synced_records_;
};

}  // namespace seqfs
