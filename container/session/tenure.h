#pragma once

#include <mutex>
#include <string>

#include "container/commit/writer_lock.h"

namespace seqfs {

// Differs after every fold, and after every step of a commit that matters to a reader.
std::string StampOfState(const Layout& layout);

// A writer's hold on a container: its lock, and what it last left on disk. Tools that know nothing
// of the lock can move, remove or restore the container at any time, and then the writer must
// either follow or stop.
class Tenure {
 public:
  // Throws Error(EBUSY) if another writer has it, and other errors if the storage is unfit.
  Tenure(const Layout& layout, std::string_view note);

  ContainerLock& lock() { return lock_; }

  // After each change that the writer makes to the manifest, the journal's name or the parts.
  void Remember();
  // Whether all is as it was remembered, with at least `journal_size` bytes in the journal.
  // Thread-safe, and may be false while the writer itself is at work.
  [[nodiscard]] bool IsUndisturbed(uint64_t journal_size) const;
  // False only for a SequenceFile whose path no longer leads to it. Thread-safe.
  [[nodiscard]] bool IsFileInPlace() const;
  // Follows a move. Throws Error(ESTALE) if the container was removed, replaced or restored.
  void Verify(uint64_t journal_size);
  [[nodiscard]] std::string CurrentPath() const;

 private:
  void FollowFile();
  void SetOtherHiddenFolderAside(const Layout& moved, const std::string& hidden);

  const Layout layout_;
  ContainerLock lock_;
  mutable std::mutex mutex_;  // Guards both below.
  std::string stamp_;
  std::shared_ptr<File> file_;  // The container, if it is a SequenceFile.
};

}  // namespace seqfs
