#pragma once

#include <set>

#include "container/parts/file_pool.h"

namespace seqfs {

// Reads a part, and notes where its `.crc` file disagrees instead of failing there. So a window of
// any size can be read, and damage costs only the records that it touches. One thread at a time.
class SidecarWatch final : public File {
 public:
  // With `may_grow`, the last checksum may be for more or fewer bytes than are there.
  SidecarWatch(std::shared_ptr<OpenPart> part, bool may_grow);

  [[nodiscard]] uint64_t Size() const override { return part_->raw->Size(); }
  size_t ReadAt(uint64_t offset, std::span<char> out) const override;
  void WillRead(Span span) const override { part_->raw->WillRead(span); }

  // `span` has been read.
  [[nodiscard]] bool IsDamaged(Span span) const {
    if (bad_chunks_.empty()) return false;
    const auto next = bad_chunks_.lower_bound(span.offset / kChunkSize);
    return next != bad_chunks_.end() && *next * kChunkSize < span.end();
  }

 private:
  static constexpr uint64_t kChunkSize = 512;

  std::shared_ptr<OpenPart> part_;
  std::shared_ptr<File> checked_;
  mutable std::set<uint64_t> bad_chunks_;
};

}  // namespace seqfs
