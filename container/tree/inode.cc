#include "container/tree/inode.h"

#include <algorithm>

#include "container/base/fail.h"

namespace seqfs {

Inode::Inode(NodeId id, Entry from, std::shared_ptr<const Part> part)
    : node(id),
      entry(std::move(from)),
      stored_links(entry.attributes.links),
      part_(std::move(part)),
      record_size_(entry.record ? entry.attributes.size : 0),
      visible_size_(record_size_) {}

void Inode::ReadStored(uint64_t offset, std::span<char> out) const {
  const size_t stored =
      std::min<uint64_t>(out.size(), visible_size_ - std::min(offset, visible_size_));
  if (stored > 0) part_->Read(*entry.record, record_size_, offset, out.first(stored));
  std::fill(out.begin() + static_cast<ptrdiff_t>(stored), out.end(), '\0');
}

void Inode::Read(uint64_t offset, std::span<char> out) const {
  if (is_suspect) FailDamaged("a damaged journal record may have changed this file");
  auto next = extents_.upper_bound(offset);
  if (next != extents_.begin()) --next;
  for (; next != extents_.end() && next->first < offset + out.size(); ++next) {
    const auto& [start, extent] = *next;
    if (start + extent.size <= offset) continue;
    if (start > offset) {
      ReadStored(offset, out.first(start - offset));
      out = out.subspan(start - offset);
      offset = start;
    }
    const size_t size = std::min<uint64_t>(out.size(), start + extent.size - offset);
    extent.data.file->Read(extent.data.record, extent.from_end - (offset - start), out.first(size));
    out = out.subspan(size);
    offset += size;
  }
  ReadStored(offset, out);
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

void Inode::Write(uint64_t offset, uint64_t size, const JournalData& data) {
  if (size == 0) return;
  SplitAt(offset);
  SplitAt(offset + size);
  extents_.erase(extents_.lower_bound(offset), extents_.lower_bound(offset + size));
  extents_.emplace(offset, Extent{size, size, data});
  entry.attributes.size = std::max(entry.attributes.size, offset + size);
}

void Inode::Resize(uint64_t size) {
  SplitAt(size);
  extents_.erase(extents_.lower_bound(size), extents_.end());
  visible_size_ = std::min(visible_size_, size);
  entry.attributes.size = size;
}

void Inode::PinContent() const {
  if (visible_size_ > 0) part_->Pin();
}

}  // namespace seqfs
