#pragma once

#include <memory>

#include "container/parts/layout.h"

namespace seqfs {

WriterActivity WriterOf(const Layout& layout);

// Waits for a writer that is finishing, and briefly for one that may be about to: a daemon learns
// of an unmount only after `umount` has returned. Returns whether no writer is left.
bool AwaitWriter(const Layout& layout);

// The note of the writer that has the lock, or that died with it. Empty if there is none.
std::string NoteOfWriter(const Layout& layout);

// The lock of a container, in its hidden folder. That folder is made for it if need be, and goes
// with it if nothing else is there.
class ContainerLock {
 public:
  // Waits as AwaitWriter does. Throws Error(EBUSY) if another writer stays.
  ContainerLock(Layout layout, std::string_view note);
  ContainerLock(const ContainerLock&) = delete;
  ContainerLock& operator=(const ContainerLock&) = delete;
  ~ContainerLock();

  void MarkFinishing() { lock_->MarkFinishing(); }
  // Whether the container's lock file is still the one that is locked.
  [[nodiscard]] bool IsInPlace() const;
  // Where the hidden folder is now; empty if it has been removed.
  [[nodiscard]] std::optional<std::string> CurrentFolder() const;

 private:
  bool TryLock(std::string_view note);

  Layout layout_;
  std::unique_ptr<WriterLock> lock_;
};

}  // namespace seqfs
