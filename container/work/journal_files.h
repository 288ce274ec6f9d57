#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "container/journal/journal.h"

namespace seqfs {

// The open files of a writer's journal, oldest first: those whose changes are frozen and not stored
// yet, and the active one that takes new changes. Thread-safe.
class JournalFiles {
 public:
  using List = std::vector<std::shared_ptr<Journal>>;

  // Null while no changes are taken.
  [[nodiscard]] std::shared_ptr<Journal> active() const;
  [[nodiscard]] List frozen() const;
  [[nodiscard]] List all() const;
  [[nodiscard]] uint64_t size() const;
  [[nodiscard]] bool AreInPlace(Storage& storage) const;
  // Cheap. It stays so until the file that failed has been replaced.
  [[nodiscard]] bool has_failed_sync() const { return has_failed_sync_; }

  // Freezes the active file, if there is one, and makes `next`, which may be null, the active one.
  void Activate(std::shared_ptr<Journal> next);
  // Puts `first`, which may be null, in place of the frozen files. Returns those.
  List ReplaceFrozen(std::shared_ptr<Journal> first);
  // In order, so that no file is durable before those that it builds on.
  void Sync();

 private:
  void NoteFailures();

  std::atomic<bool> has_failed_sync_ = false;
  mutable std::mutex mutex_;  // Guards both below.
  List frozen_;
  std::shared_ptr<Journal> active_;
};

}  // namespace seqfs
