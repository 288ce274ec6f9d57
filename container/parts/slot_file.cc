#include "container/parts/slot_file.h"

#include <algorithm>

namespace seqfs {
namespace {

// Stands for a slot that is all zeros. It takes no disk, so a small file that decodes to gigabytes
// of zeros cannot fill the disk.
constexpr uint64_t kSlotOfZeros = UINT64_MAX;

bool IsAllZeros(std::string_view bytes) {
  return bytes[0] == '\0' && bytes.substr(1) == bytes.substr(0, bytes.size() - 1);
}

}  // namespace

uint64_t SlotFile::TakeSlot() {
  const std::lock_guard lock(mutex_);
  if (free_slots_.empty()) return std::exchange(end_, end_ + kSlotSize);
  return free_slots_.extract(free_slots_.begin()).value();
}

uint64_t SlotFile::Store(std::string_view bytes) {
  const uint64_t slot = TakeSlot();
  try {
    file_->WriteAt(slot, bytes);
  } catch (...) {
    GiveBack({slot});
    throw;
  }
  return slot;
}

void SlotFile::GiveBack(std::vector<uint64_t> slots) {
  std::ranges::sort(slots);
  for (size_t first = 0, end = 0; first < slots.size(); first = end) {
    while (end < slots.size() && slots[end] == slots[first] + (end - first) * kSlotSize) ++end;
    file_->Deallocate({slots[first], (end - first) * kSlotSize});
  }
  const std::lock_guard lock(mutex_);
  free_slots_.insert(slots.begin(), slots.end());
}

SlottedBytes::~SlottedBytes() {
  std::erase(slots_, kSlotOfZeros);
  file_->GiveBack(std::move(slots_));
}

void SlottedBytes::Append(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, SlotFile::kSlotSize - pending_.size());
    pending_.append(piece);
    bytes.remove_prefix(piece.size());
    if (pending_.size() == SlotFile::kSlotSize) StorePending();
  }
}

void SlottedBytes::Finish() {
  if (!pending_.empty()) StorePending();
  pending_.shrink_to_fit();
}

void SlottedBytes::StorePending() {
  slots_.push_back(IsAllZeros(pending_) ? kSlotOfZeros : file_->Store(pending_));
  size_ += pending_.size();
  pending_.clear();
}

size_t SlottedBytes::ReadAt(uint64_t offset, std::span<char> out) const {
  out = out.first(std::min<uint64_t>(out.size(), size_ - std::min(offset, size_)));
  for (size_t done = 0; done < out.size();) {
    const uint64_t slot = slots_[(offset + done) / SlotFile::kSlotSize];
    const uint64_t skip = (offset + done) % SlotFile::kSlotSize;
    const auto piece =
        out.subspan(done, std::min<uint64_t>(out.size() - done, SlotFile::kSlotSize - skip));
    if (slot == kSlotOfZeros) {
      std::ranges::fill(piece, '\0');
    } else {
      file_->file().ReadExactly(slot + skip, piece);
    }
    done += piece.size();
  }
  return out.size();
}

}  // namespace seqfs
