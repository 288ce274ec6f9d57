#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <mutex>
#include <string>

#include "container/work/writer_lock.h"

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

  // Runs `change`, which changes the manifest, the journal's first file or the parts, and remembers
  // what it leaves, even if it fails.
  void Change(absl::FunctionRef<void()> change);
  // Whether all is as it was remembered, and `is_journal_in_place` holds. During a change only the
  // lock can be judged. Thread-safe.
  [[nodiscard]] bool IsUndisturbed(absl::FunctionRef<bool()> is_journal_in_place) const;
  // False only for a SequenceFile whose path no longer leads to it. Thread-safe.
  [[nodiscard]] bool IsFileInPlace() const;
  // Follows a move. Throws Error(ESTALE) if the container was removed, replaced or restored.
  void Verify(absl::FunctionRef<bool()> is_journal_in_place);
  // Thread-safe.
  [[nodiscard]] std::string CurrentPath() const;

 private:
  void Remember();
  void FollowFile();
  void SetOtherHiddenFolderAside(const Layout& moved, const std::string& hidden);

  const Layout layout_;
  ContainerLock lock_;
  std::atomic<uint64_t> changes_ = 0;  // Counts their starts and ends, so it is odd during one.
  mutable std::mutex mutex_;           // Guards both below.
  std::string stamp_;
  std::shared_ptr<File> file_;  // The container, if it is a SequenceFile.
};

}  // namespace seqfs
