#include "container/work/disk_budget.h"

#include <algorithm>

#include "container/base/fail.h"

namespace seqfs {
namespace {

constexpr uint64_t kLargestAllowance = 16 * kMiB;

// A filesystem that does not know its size gives zeros.
uint64_t AvailableAt(const Layout& layout) {
  const Space space = layout.storage->SpaceAt(layout.Root());
  return space.total != 0 ? space.available : UINT64_MAX;
}

}  // namespace

void DiskBudget::Reserve() {
  // A commit may write the catalog anew, and a removal takes about twice its row in the journal.
  uint64_t size = kMiB + 3 * catalog_size_;
  if (const uint64_t total = layout_.storage->SpaceAt(layout_.Root()).total; total != 0) {
    size = std::min(size, total / 8);
  }
  if (size <= reserve_size_) return;
  if (!reserve_) {
    const std::string path = layout_.Hidden(fmt::format("reserve-{:x}.new", RandomNumber()));
    reserve_ = layout_.storage->Create(path, layout_.FileOwner());
    layout_.storage->Remove(path);
  }
  reserve_->Reserve({0, size});
  reserve_size_ = size;
}

void DiskBudget::Admit(uint64_t size) {
  const std::lock_guard lock(mutex_);
  if (size > allowance_) {
    is_short_ = true;
    if (!is_lent_) Reserve();
    const uint64_t needed = frozen_debt_ + debt_ + 2 * size;  // In the journal, and in a part.
    const uint64_t available = AvailableAt(layout_);
    if (is_lent_ || available < needed) {
      Fail(ENOSPC,
           "{}: its disk is full; remove files, and if they were committed run 'seqfs commit'",
           layout_.path);
    }
    allowance_ = size + std::min((available - needed) / 4, kLargestAllowance);
    is_short_ = false;
  }
  allowance_ -= size;
  debt_ += size;
}

void DiskBudget::AddDebt(uint64_t size) {
  const std::lock_guard lock(mutex_);
  debt_ += size;
}

void DiskBudget::NoteFreeze() {
  const std::lock_guard lock(mutex_);
  frozen_debt_ += std::exchange(debt_, 0);
}

void DiskBudget::NoteStored() {
  const std::lock_guard lock(mutex_);
  frozen_debt_ = allowance_ = 0;
}

uint64_t DiskBudget::FreeForStaging() const {
  const uint64_t available = AvailableAt(layout_) / 10 * 9;  // Sizes of parts are only estimates.
  const std::lock_guard lock(mutex_);
  return available - std::min(available, debt_);
}

void DiskBudget::HoldReserve(uint64_t catalog_size) {
  const std::lock_guard lock(mutex_);
  catalog_size_ = catalog_size;
  try {
    if (!is_lent_) Reserve();
  } catch (const Error&) {  // The next change that needs room tries again, and reports it.
  }
}

void DiskBudget::ReleaseReserve() {
  const std::lock_guard lock(mutex_);
  reserve_.reset();
  reserve_size_ = allowance_ = 0;
}

void DiskBudget::SetLent(bool is_lent) {
  const std::lock_guard lock(mutex_);
  is_lent_ = is_lent;
}

}  // namespace seqfs
