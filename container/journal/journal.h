#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "container/journal/journal_reader.h"
#include "container/parts/layout.h"

namespace seqfs {

// Appends changes to the journal. Thread-safe. After a failed sync the file's state is unknown, so
// every later call fails.
class Journal {
 public:
  // Writes and syncs a journal for `base` under a draft name, where recovery does not look.
  static std::shared_ptr<Journal> Draft(const Layout& layout, const Manifest& base);
  // Puts the draft in place of any journal before it.
  static void Install(const Layout& layout);
  // Continues after the last record that `reader` returned, and cuts off what follows it.
  static std::shared_ptr<Journal> Resume(const Layout& layout, const JournalReader& reader);
  // One that vanishes with the process.
  static std::shared_ptr<Journal> Temporary();

  Journal(std::shared_ptr<WritableFile> file, Sealer sealer, const std::string& path, bool durable);

  // On failure nothing was appended. Only removals may use the last of the disk's space.
  JournalData Append(const Change& change, bool is_removal);
  void Sync();

  [[nodiscard]] uint64_t size() const;
  // The same, or 0 for a temporary journal.
  [[nodiscard]] uint64_t durable_size() const { return durable_ ? size() : 0; }
  [[nodiscard]] uint64_t count() const;
  [[nodiscard]] bool has_failed() const;
  // The changes that were appended through this object, if there are any and they are durable.
  [[nodiscard]] std::optional<JournalRun> run() const;

 private:
  Span Write(const Change& change, bool is_removal);
  void ReserveUpTo(uint64_t end);
  void RefuseIfFailed() const;

  const std::shared_ptr<WritableFile> file_;
  const std::shared_ptr<const JournalFile> data_;
  const std::string path_;
  const bool durable_;

  std::mutex sync_mutex_;     // One sync at a time: the kernel reports a lost write only once.
  mutable std::mutex mutex_;  // Guards all below. Taken after sync_mutex_.
  Sealer sealer_;
  Lookback lookback_;
  JournalRun run_;
  bool needs_sync_ = false;
  bool has_failed_ = false;
  uint64_t reserved_ = 0;
  std::string head_, record_;
};

}  // namespace seqfs
