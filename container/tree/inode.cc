#include "container/tree/inode.h"

#include <algorithm>

#include "container/base/fail.h"
#include "container/tree/frozen_tree.h"

namespace seqfs {

Inode::Inode(NodeId id, Entry from, std::optional<std::string> from_path)
    : node(id),
      entry(std::move(from)),
      stored_links(entry.attributes.links),
      origin(std::move(from_path)),
      stored_size_(origin ? entry.attributes.size : 0),
      visible_size_(stored_size_) {}

void Inode::ReadStored(const FrozenTree& below, uint64_t offset, std::span<char> out) const {
  const size_t stored =
      std::min<uint64_t>(out.size(), visible_size_ - std::min(offset, visible_size_));
  std::fill(out.begin() + static_cast<ptrdiff_t>(stored), out.end(), '\0');
  if (stored == 0) return;
  if (pinned_part_) {
    pinned_part_->Read(entry.record.value(), stored_size_, offset, out.first(stored));
  } else {
    below.FileAt(origin.value(), stored_size_).Read(offset, out.first(stored));
  }
}

void Inode::Read(const FrozenTree& below, uint64_t offset, std::span<char> out) const {
  if (is_suspect) FailDamaged("a damaged journal record may have changed this file");
  auto next = extents_.upper_bound(offset);
  if (next != extents_.begin()) --next;
  for (; next != extents_.end() && next->first < offset + out.size(); ++next) {
    const auto& [start, extent] = *next;
    if (start + extent.size <= offset) continue;
    if (start > offset) {
      ReadStored(below, offset, out.first(start - offset));
      out = out.subspan(start - offset);
      offset = start;
    }
    const size_t size = std::min<uint64_t>(out.size(), start + extent.size - offset);
    extent.data.file->Read(extent.data.record, extent.from_end - (offset - start), out.first(size));
    out = out.subspan(size);
    offset += size;
  }
  ReadStored(below, offset, out);
}

void Inode::SplitAt(uint64_t offset) {
  auto before = extents_.lower_bound(offset);
  if (before == extents_.begin()) return;
  auto& [start, extent] = *--before;
  const uint64_t kept = offset - start;
  if (kept >= extent.size) return;
  Extent rest{extent.size - kept, extent.from_end - kept, extent.data};
  extent.size = kept;
  extents_.emplace(offset, std::move(rest));
}

void Inode::Overwrite(uint64_t offset, const Extent& extent) {
  SplitAt(offset);
  SplitAt(offset + extent.size);
  extents_.erase(extents_.lower_bound(offset), extents_.lower_bound(offset + extent.size));
  extents_.emplace(offset, extent);
}

void Inode::Write(uint64_t offset, uint64_t size, const JournalData& data) {
  if (size == 0) return;
  Overwrite(offset, {size, size, data});
  entry.attributes.size = std::max(entry.attributes.size, offset + size);
}

void Inode::Resize(uint64_t size) {
  SplitAt(size);
  extents_.erase(extents_.lower_bound(size), extents_.end());
  visible_size_ = std::min(visible_size_, size);
  entry.attributes.size = size;
}

void Inode::Absorb(const Inode& lower) {
  const uint64_t size = entry.attributes.size;
  const auto own = std::exchange(extents_, lower.extents_);
  Resize(visible_size_);
  for (const auto& [offset, extent] : own) Overwrite(offset, extent);
  entry.attributes.size = size;
  is_suspect |= lower.is_suspect;
  origin = lower.origin;
  stored_size_ = lower.stored_size_;
  visible_size_ = std::min(visible_size_, lower.visible_size_);
}

void Inode::PinContent(const FrozenTree& below) {
  if (!entry.attributes.IsRegular() || pinned_part_ || visible_size_ == 0) return;
  Inode pinned = *this;  // A failure has to leave this one as it is.
  for (const FrozenTree* tree = &below; pinned.visible_size_ > 0 && !pinned.pinned_part_;) {
    const FrozenTree::Found found = tree->FileAt(pinned.origin.value(), pinned.stored_size_);
    if (found.changed != nullptr) {
      pinned.Absorb(*found.changed);
      tree = found.below;
    } else {
      pinned.pinned_part_ = tree->snapshot().PinnedPart(found.entry.record.value().part);
      entry.record = found.entry.record;
    }
  }
  extents_ = std::move(pinned.extents_);
  is_suspect = pinned.is_suspect;
  pinned_part_ = std::move(pinned.pinned_part_);
  stored_size_ = pinned.stored_size_;
  visible_size_ = pinned.visible_size_;
}

}  // namespace seqfs
