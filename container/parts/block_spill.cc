#include "container/parts/block_spill.h"

#include "container/base/bytes.h"
#include "container/base/error.h"

namespace seqfs {
namespace {

constexpr uint64_t kMaxSpillSize = 2 * kGiB;
constexpr size_t kMaxNotedBlocks = 65536;

}  // namespace

std::optional<BlockSpill::Kept> BlockSpill::Find(const Cache::Key& block) {
  const std::lock_guard lock(mutex_);
  const auto found = blocks_.find(block);
  if (found == blocks_.end() || !found->second) return std::nullopt;
  return Kept{file_, *found->second};
}

void BlockSpill::NoteDecoded(const Cache::Key& block, std::string_view plain) {
  const std::lock_guard lock(mutex_);
  is_full_ |= size_ + plain.size() > kMaxSpillSize || blocks_.size() == kMaxNotedBlocks;
  if (is_full_) return;
  const auto [noted, is_first_time] = blocks_.try_emplace(block);
  if (is_first_time || noted->second) return;
  try {
    if (!file_) file_ = TemporaryFile();
    file_->WriteAt(size_, plain);
  } catch (const Error&) {
    // The disk is full, and others need the room more.
    blocks_.clear();
    file_.reset();
    is_full_ = true;
    return;
  }
  noted->second = Span{size_, plain.size()};
  size_ += plain.size();
}

}  // namespace seqfs
