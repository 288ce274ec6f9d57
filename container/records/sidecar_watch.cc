#include "container/records/sidecar_watch.h"

#include <array>

#include "container/base/error.h"
#include "container/format/crc_sidecar.h"

namespace seqfs {

SidecarWatch::SidecarWatch(std::shared_ptr<OpenPart> part, bool may_grow)
    : part_(std::move(part)), checked_(part_->checked) {
  constexpr uint64_t kHeaderSize = 8;
  if (!part_->sidecar) return;
  const bool is_cut =
      part_->sidecar->Size() > kHeaderSize + 4 * ((Size() + kChunkSize - 1) / kChunkSize);
  if (is_cut || may_grow) checked_ = CheckAgainstSidecar(part_->raw, part_->sidecar, true);
}

size_t SidecarWatch::ReadAt(uint64_t offset, std::span<char> out) const {
  try {
    return checked_->ReadAt(offset, out);
  } catch (const DamageError&) {
    if (!part_->sidecar) throw;
  }
  std::array<char, kChunkSize> bytes{};
  for (uint64_t chunk = offset / kChunkSize; chunk * kChunkSize < offset + out.size(); ++chunk) {
    try {
      checked_->ReadAt(chunk * kChunkSize, bytes);
    } catch (const DamageError&) {
      bad_chunks_.insert(chunk);
    }
  }
  return part_->raw->ReadAt(offset, out);
}

}  // namespace seqfs
