#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "container/journal/journal_chain.h"

namespace seqfs {

// A first file of a journal that is not in place yet has this name, where recovery does not look.
constexpr std::string_view kJournalDraftName = "journal.new";

// Appends changes to one file of the journal. Thread-safe. After a failed sync the file's state is
// unknown, so every later change and sync fails.
class Journal {
 public:
  // Writes and syncs the draft of a first file that builds on `base`. If there is a `successor`,
  // the draft hands over to that at once.
  static std::shared_ptr<Journal> Draft(const Layout& layout, const Manifest& base,
                                        const Journal* successor);
  // Puts the draft in place of any first file before it.
  static void Install(const Layout& layout);
  // Makes a durable, empty file to which `predecessor` can hand over.
  static std::shared_ptr<Journal> Successor(const Layout& layout, const Journal& predecessor);
  // Continues after the last record that `reader` returned, and cuts off what follows it.
  static std::shared_ptr<Journal> Resume(const Layout& layout, const JournalReader& reader);
  // Makes a file that vanishes with the process.
  static std::shared_ptr<Journal> Temporary();

  // `path` is empty for a temporary file.
  Journal(std::shared_ptr<WritableFile> file, Sealer sealer, std::string path);

  // On failure nothing was appended. Only removals may use the last of the disk's space.
  JournalData Append(const Change& change, bool is_removal);
  // Records that all later changes are in `successor`. On failure it is not recorded.
  void HandOverTo(const Journal& successor);
  void Sync();
  // Frees the disk space that was set aside for more changes.
  void GiveBackRoom();
  // Reads the file from its start.
  [[nodiscard]] JournalReader Reread() const { return {file_, name_in_messages()}; }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool is_durable() const { return !path_.empty(); }
  // Whether the file is still at its path, with all that was appended.
  [[nodiscard]] bool IsInPlace(Storage& storage) const;
  [[nodiscard]] uint64_t size() const;
  [[nodiscard]] uint64_t count() const;
  [[nodiscard]] bool has_failed() const;
  // The runs of changes in the file, oldest first.
  [[nodiscard]] std::vector<JournalRun> runs() const;

 private:
  [[nodiscard]] std::string name_in_messages() const {
    return is_durable() ? path_ : "a temporary file";
  }
  Span Write(const Change& change, bool is_removal);
  void ReserveUpTo(uint64_t end);
  void RefuseIfFailed() const;

  const std::shared_ptr<WritableFile> file_;
  const std::string path_;
  const uint64_t id_;
  const std::shared_ptr<const JournalFile> data_;

  std::mutex sync_mutex_;     // One sync at a time: the kernel reports a lost write only once.
  mutable std::mutex mutex_;  // Guards all below. Taken after sync_mutex_.
  Sealer sealer_;
  Lookback lookback_;
  std::vector<JournalRun> earlier_runs_;  // Those of the writers before this one.
  JournalRun run_;
  bool needs_sync_ = false;
  bool has_failed_ = false;
  uint64_t reserved_ = 0;
  std::string head_, record_;
};

}  // namespace seqfs
