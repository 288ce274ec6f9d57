#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "container/parts/layout.h"

namespace seqfs {

// Keeps a writer from filling the disk so far that its changes could no longer be stored.
// Thread-safe. It does two things:
//
// - A change is refused unless the disk has room for a fold of all that is in the journal.
// - Other programs may take that room all the same. So a reserve is held, in a file without a name,
//   that is enough to record removals and to write a catalog.
class DiskBudget {
 public:
  explicit DiskBudget(Layout layout) : layout_(std::move(layout)) {}

  // For a change that adds `size` bytes to the journal's debt. Throws an Error of the kind
  // kNoSpace.
  void Admit(uint64_t size);
  // For changes that are in the journal already.
  void AddDebt(uint64_t size);
  // The debt so far is that of the frozen changes, and is paid when they have been stored.
  void NoteFreeze();
  void NoteStored();

  // Whether the last change has met a full disk. Cheap.
  [[nodiscard]] bool is_short() const { return is_short_; }
  void NoteShortage() { is_short_ = true; }
  // The bytes that staging may use without taking what the newest changes need.
  [[nodiscard]] uint64_t FreeForStaging() const;

  // Takes the reserve, for a catalog of that size, if there is room for it. Never fails.
  void HoldReserve(uint64_t catalog_size);
  // Gives it up until the next change that is admitted.
  void ReleaseReserve();
  // While it is lent, no change is admitted, since that would take it back.
  void SetLent(bool is_lent);

 private:
  void Reserve();

  const Layout layout_;
  std::atomic<bool> is_short_ = false;

  mutable std::mutex mutex_;  // Guards all below.
  std::shared_ptr<WritableFile> reserve_;
  uint64_t reserve_size_ = 0;
  uint64_t catalog_size_ = 0;
  bool is_lent_ = false;
  uint64_t debt_ = 0;
  uint64_t frozen_debt_ = 0;
  uint64_t allowance_ = 0;  // What can be admitted before the disk is looked at again.
};

}  // namespace seqfs
