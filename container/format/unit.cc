#include "container/format/unit.h"

#include <algorithm>
#include <numeric>

#include "container/base/fail.h"
#include "container/codec/framed_codec.h"

namespace seqfs {
namespace {

constexpr size_t kLongestVInt = 9;
constexpr size_t kUsualBuffer = kMiB;

[[noreturn]] void RefuseKeys(uint64_t offset, uint64_t size) {
  Fail(EFBIG, "{} bytes of keys at offset {} are past the limit of {}", size, offset,
       kMaxKeyBytesPerUnit);
}

void ReadRecord(const Format& format, Input& in, Unit& unit) {
  const uint32_t record_size = in.U32();
  const uint32_t key_size = in.U32();
  if (record_size > INT32_MAX || key_size > record_size) FailDamaged("impossible record lengths");
  const bool may_be_empty =
      format.key.kind() == Writable::Kind::kNull && format.value.kind() == Writable::Kind::kNull;
  if (record_size == 0 && !may_be_empty) FailDamaged("zero bytes in place of a record");
  in.Require(record_size);
  if (key_size > kMaxKeyBytesPerUnit) {
    // Only a key whose own prefix agrees is more than a garbled length.
    if (format.key.IsByteString() &&
        format.key.Locate(in.Peek(Writable::kHeadSize), key_size).end() == key_size) {
      RefuseKeys(unit.span.offset, key_size);
    }
    FailDamaged("a key of {} bytes", key_size);
  }
  unit.keys = in.Take(key_size);
  unit.key_ends.assign(1, key_size);
  unit.value_ends.clear();
  unit.stored_values = {in.position(), record_size - key_size};
  in.Skip(unit.stored_values.size);
}

// Decodes the first `size` bytes of one of a block's buffers, or as many as it has. What follows
// the last item of a buffer is not ours to judge.
void ReadBuffer(const Format& format, Input& in, size_t size, std::string& out) {
  const uint32_t stored_size = in.Size();
  in.Require(stored_size);
  if (stored_size > 2 * kMaxKeyBytesPerUnit) FailDamaged("a buffer of {} bytes", stored_size);
  const std::string_view bytes = in.Take(stored_size);
  try {
    return format.codec->Decode(bytes, std::min(size, kUsualBuffer), size, out);
  } catch (const DamageError&) {  // It may only have more than is wanted.
  }
  Input stored(bytes);
  out.clear();
  format.codec->Stream(stored, size + 1, [&](std::string_view piece) {
    out.append(piece.substr(0, size + 1 - out.size()));
    return out.size() <= size;
  });
}

void ReadLengths(const Format& format, Input& in, uint32_t count, std::vector<uint32_t>& ends) {
  std::string buffer;
  ReadBuffer(format, in, count * kLongestVInt, buffer);
  Input lengths(buffer);
  lengths.Require(count);
  ends.resize(count);
  uint64_t total = 0;
  // Nearly always, each length is one byte.
  if (buffer.size() == count &&
      std::ranges::none_of(buffer, [](char byte) { return (byte & 0x80) != 0; })) {
    std::inclusive_scan(buffer.begin(), buffer.end(), ends.begin(), std::plus<>(), uint32_t{0});
    return;
  }
  for (uint32_t& end : ends) {
    total += lengths.Size();
    if (total > INT32_MAX) FailDamaged("the lengths in a block add up to over 2 GiB");
    end = static_cast<uint32_t>(total);
  }
}

void ReadBlock(const Format& format, Input& in, Unit& unit) {
  in.Skip(kSyncEntrySize);
  const uint32_t count = in.Size();
  if (count == 0) FailDamaged("a block without records");
  if (count > kMaxRecordsPerBlock) {
    for (int buffer = 0; buffer < 4; ++buffer) in.Skip(in.Size());  // Damage is found here.
    if (!in.AtEnd() && !in.Peek(kSyncEntrySize).starts_with(format.sync_entry)) {
      FailDamaged("a block of {} records", count);
    }
    Fail(EFBIG, "a block of {} records at offset {} is past the limit of {}", count,
         unit.span.offset, kMaxRecordsPerBlock);
  }
  ReadLengths(format, in, count, unit.key_ends);
  const uint32_t keys_size = unit.key_ends.back();
  if (keys_size > kMaxKeyBytesPerUnit) RefuseKeys(unit.span.offset, keys_size);
  ReadBuffer(format, in, keys_size, unit.keys);
  if (unit.keys.size() < keys_size) FailDamaged("a block has fewer key bytes than it says");
  ReadLengths(format, in, count, unit.value_ends);
  unit.stored_values.size = in.Size();
  unit.stored_values.offset = in.position();
  in.Skip(unit.stored_values.size);
}

}  // namespace

void ReadUnit(const Format& format, Input& in, Unit& unit) {
  unit.span.offset = in.position();
  (format.IsBlock() ? ReadBlock : ReadRecord)(format, in, unit);
  unit.span.size = in.position() - unit.span.offset;
}

void DecodeValues(const Format& format, const Unit& unit, std::string_view stored, size_t expected,
                  std::string& out) {
  constexpr size_t kLongestTrailer = 16 * kMiB;
  if (format.codec == nullptr) {
    out = stored;
    return;
  }
  if (format.IsBlock()) expected = unit.value_ends.back();
  format.codec->Decode(stored, expected, expected + kLongestTrailer, out);
  if (format.IsBlock() && out.size() < expected) {
    FailDamaged("a block has fewer value bytes than it says");
  }
}

size_t UnitEncoder::BlockSize(const Format& format) {
  // Snappy and LZ4 gain little past this, and reading one file decodes its whole block.
  return dynamic_cast<const FramedCodec*>(format.codec) != nullptr ? 16 * kKiB : 256 * kKiB;
}

void UnitEncoder::Add(std::string_view key, std::string_view value) {
  if (format_.IsBlock()) {
    if (value.size() >= block_size_) EndBlock();
    AppendSize(key_lengths_, key.size());
    keys_.append(key);
    AppendSize(value_lengths_, value.size());
    values_.append(value);
    if (keys_.size() + values_.size() + ++block_count_ >= block_size_) EndBlock();
    return;
  }
  const size_t start = bytes_.size();
  AppendU32(bytes_, 0);
  AppendU32(bytes_, key.size());
  bytes_.append(key);
  if (format_.codec != nullptr) {
    format_.codec->Encode(value, bytes_);
  } else {
    bytes_.append(value);
  }
  StoreU32(&bytes_[start], bytes_.size() - start - 8);
  units_.push_back({bytes_.size() - start, 1});
}

void UnitEncoder::AppendBuffer(std::string& plain) {
  scratch_.clear();
  format_.codec->Encode(plain, scratch_);
  AppendString(bytes_, scratch_);
  plain.clear();
}

void UnitEncoder::EndBlock() {
  if (block_count_ == 0) return;
  const size_t start = bytes_.size();
  AppendSize(bytes_, block_count_);
  for (std::string* buffer : {&key_lengths_, &keys_, &value_lengths_, &values_}) {
    AppendBuffer(*buffer);
  }
  units_.push_back({bytes_.size() - start, std::exchange(block_count_, 0)});
}

void UnitEncoder::AddStored(std::string_view unit, size_t count) {
  EndBlock();
  bytes_.append(unit);
  units_.push_back({unit.size(), count});
}

std::string UnitEncoder::LargeUnitStart(const Format& format, std::string_view key,
                                        uint64_t value_size) {
  UnitEncoder start(format);
  if (!format.IsBlock()) {
    AppendU32(start.bytes_, 0);
    AppendU32(start.bytes_, key.size());
    return start.bytes_.append(key);
  }
  AppendSize(start.bytes_, 1);
  AppendSize(start.key_lengths_, key.size());
  start.keys_ = key;
  AppendSize(start.value_lengths_, value_size);
  for (std::string* buffer : {&start.key_lengths_, &start.keys_, &start.value_lengths_}) {
    start.AppendBuffer(*buffer);
  }
  start.bytes_.push_back('\x8c');  // A vint of four bytes: readers accept over-long forms.
  AppendU32(start.bytes_, 0);
  return start.bytes_;
}

}  // namespace seqfs
