#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "container/journal/journal_reader.h"
#include "container/parts/layout.h"

namespace seqfs {

// The name, in the hidden folder, of a journal's later file.
std::string JournalFileName(uint64_t id);
bool IsLaterJournalFile(std::string_view name);

// Reads a whole journal. That is the file `journal`, and each file to which the one before it has
// handed over, as it does when a fold or a commit starts.
class JournalChain {
 public:
  // Opens all files at once, since a writer may remove them. Throws DamageError if the manifest at
  // the start is lost.
  explicit JournalChain(const Layout& layout);

  // The state that the changes apply to.
  [[nodiscard]] const Manifest& manifest() const { return manifest_; }
  // A journal of format 1 does not name the commit that it builds on, but its successor has to.
  void SetBaseCommit(uint64_t commit) { manifest_.lineage.commit = commit; }

  JournalReader& current() { return *files_.back(); }
  // Passes over the rest of the current file, and goes to the next. Returns false if there is none.
  bool Advance();
  void SkipToEnd();

  // These three describe what has been read so far.
  [[nodiscard]] const std::vector<std::unique_ptr<JournalReader>>& files() const { return files_; }
  [[nodiscard]] std::vector<JournalRun> runs() const;
  // Why the last file's successor cannot be read; empty unless that is so.
  [[nodiscard]] const std::string& breach() const { return breach_; }

 private:
  Layout layout_;
  Manifest manifest_;
  std::vector<std::unique_ptr<JournalReader>> files_;
  std::map<std::string, std::shared_ptr<File>> later_files_;  // By name.
  std::string breach_;
};

}  // namespace seqfs
