#include "container/format/sequence_writer.h"

#include "container/base/fail.h"

namespace seqfs {
namespace {

constexpr uint64_t kSyncInterval = 64 * kKiB;
constexpr uint64_t kLargestUnitHadoopReads = 2'147'483'639;

bool Contains(std::string_view bytes, std::string_view part) {
  return memmem(bytes.data(), bytes.size(), part.data(), part.size()) != nullptr;
}

}  // namespace

SequenceWriter::SequenceWriter(std::shared_ptr<WritableFile> file, Header header, uint64_t base)
    : format_(std::move(header)), out_(std::move(file), true), base_(base) {
  if (base == 0) out_.Append(EncodeHeader(format_.header));
}

uint64_t SequenceWriter::StartUnit() {
  const uint64_t start = size();
  if (format_.IsBlock() || start - last_sync_ >= kSyncInterval) {
    out_.Append(format_.sync_entry);
    last_sync_ = size();
  }
  return format_.IsBlock() ? start : size();
}

void SequenceWriter::Put(std::string_view bytes) {
  out_.Append(bytes);
  // A new file's marker is drawn after its data came to be, so only a tail can hold its own.
  if (base_ == 0 || bytes.empty()) return;
  const std::string& marker = format_.header.marker;
  seam_.append(bytes.substr(0, kMarkerSize));
  stored_own_marker_ |= Contains(seam_, marker) || Contains(bytes, marker);
  if (bytes.size() > kMarkerSize) seam_ = bytes.substr(bytes.size() - kMarkerSize);
  if (seam_.size() > kMarkerSize) seam_.erase(0, seam_.size() - kMarkerSize);
}

Span SequenceWriter::AppendUnit(std::string_view unit) {
  return AppendUnit([&] { return std::exchange(unit, {}); });
}

Span SequenceWriter::AppendUnit(PieceSource pieces) {
  const uint64_t start = StartUnit();
  for (std::string_view piece = pieces(); !piece.empty(); piece = pieces()) Put(piece);
  return {start, size() - start};
}

Span SequenceWriter::AppendRecord(std::string_view key, uint64_t value_size, PieceSource pieces) {
  const uint64_t start = StartUnit();
  Put(UnitEncoder::LargeUnitStart(format_, key, value_size));
  const uint64_t value_start = size();
  const auto encoder = format_.codec != nullptr ? format_.codec->NewEncoder() : nullptr;
  std::string stored;
  for (std::string_view piece = pieces(); !piece.empty(); piece = pieces()) {
    stored.clear();
    if (encoder) encoder->Write(piece, stored);
    Put(encoder ? stored : piece);
  }
  stored.clear();
  if (encoder) encoder->Finish(stored);
  Put(stored);

  if (size() - start > kLargestUnitHadoopReads) {
    Fail(EFBIG, "a value of {} bytes is too large for Hadoop to read", value_size);
  }
  std::string length;
  AppendU32(length, format_.IsBlock() ? size() - value_start : size() - start - 8);
  out_.Overwrite((format_.IsBlock() ? value_start - 4 : start) - base_, length);
  return {start, size() - start};
}

}  // namespace seqfs
