#include "container/format/sealed_file.h"

#include <charconv>

#include "container/base/fail.h"
#include "container/base/hash.h"
#include "container/format/header.h"

namespace seqfs {
namespace {

// record length | key length | 16 | id | number | value length | checksum | body
constexpr std::string_view kKeyLengths{"\0\0\0\x14\0\0\0\x10", 8};
constexpr size_t kIdAt = 12;
constexpr size_t kNumberAt = 20;
constexpr size_t kValueLengthAt = 28;
constexpr size_t kChecksumAt = 32;
constexpr size_t kBodyAt = 40;
constexpr uint64_t kMaxRecordSize = 256 * kMiB;
constexpr uint64_t kSealedSyncInterval = 64 * kKiB;
constexpr std::string_view kVersionName = "seqfs.version";

std::string MarkerOf(uint64_t id) {
  std::string marker;
  AppendU64(marker, Hash("sync", id));
  AppendU64(marker, Hash("marker", id));
  return marker;
}

uint64_t Checksum(std::string_view record, uint64_t offset, uint64_t version) {
  return Hash(record.substr(kBodyAt), Hash(record.substr(0, kChecksumAt), offset) + version);
}

// The format version under which the record's checksum holds, or 0 if it is damaged.
uint64_t SoundVersion(std::string_view record, uint64_t offset) {
  if (record.size() < kBodyAt) return 0;
  uint64_t version = kFormatVersion;
  while (version > 0 && LoadU64(&record[kChecksumAt]) != Checksum(record, offset, version))
    --version;
  return version;
}

// Called when no record is sound, which is also how a newer version looks.
void RefuseIfNewer(const File& file, std::string_view name) {
  std::string text;
  try {
    text = ReadHeader(file).Find(kVersionName);
  } catch (const Error&) {
    return;
  }
  uint64_t version = 0;
  std::from_chars(text.data(), text.data() + text.size(), version);
  if (version > kFormatVersion) {
    Fail(ENOTSUP, "{}: has format version {}, and this seqfs knows only up to {}; upgrade seqfs",
         name, version, kFormatVersion);
  }
}

}  // namespace

Sealer::Sealer(std::string_view kind, std::string& out) : id_(RandomNumber()) {
  const std::string header =
      EncodeHeader({.key_class = std::string(kBytesClass),
                    .metadata = {{"seqfs.kind", std::string(kind)},
                                 {std::string(kVersionName), std::to_string(kFormatVersion)}},
                    .marker = MarkerOf(id_)});
  size_ = header.size();
  out.append(header);
}

Span Sealer::Seal(std::string_view head, std::string_view tail, std::string& out) {
  const uint64_t size = kBodyAt + head.size() + tail.size();
  if (size > kMaxRecordSize) Fail(EFBIG, "a bookkeeping record of {} bytes is too large", size);
  if ((size_ + size) / kSealedSyncInterval != size_ / kSealedSyncInterval) {
    AppendU32(out, UINT32_MAX);
    out.append(MarkerOf(id_));
    size_ += kSyncEntrySize;
  }
  const size_t start = out.size();
  AppendU32(out, size - 8);
  out.append(kKeyLengths);
  AppendU64(out, id_);
  AppendU64(out, count_++);
  AppendU32(out, size - kChecksumAt);
  AppendU64(out, 0);
  out.append(head).append(tail);
  const uint64_t checksum = htobe64(Checksum(std::string_view(out).substr(start), size_, version_));
  std::memcpy(&out[start + kChecksumAt], &checksum, sizeof checksum);
  size_ += size;
  return {size_ - size, size};
}

std::string_view ReadSealed(const File& file, uint64_t id, Span record, std::string& buffer) {
  if (record.size > kMaxRecordSize) FailDamaged("a record of {} bytes", record.size);
  if (buffer.size() < record.size) buffer.resize(record.size);
  file.ReadExactly(record.offset, {buffer.data(), record.size});
  const std::string_view bytes(buffer.data(), record.size);
  if (SoundVersion(bytes, record.offset) == 0 || LoadU64(&bytes[kIdAt]) != id) {
    FailDamaged("the record at offset {} fails its checksum", record.offset);
  }
  return bytes.substr(kBodyAt);
}

SealedScanner::SealedScanner(const File& file, std::string_view name)
    : file_(file), name_(name), in_(file, {0, file.Size()}, kMiB) {}

std::optional<SealedScanner::Record> SealedScanner::Next() {
  while (in_.remaining() >= kBodyAt) {
    in_.Skip(4);
    if (!in_.Find(kKeyLengths)) break;
    const uint64_t offset = in_.position() - 4;
    in_.Seek(offset);
    if (in_.remaining() < kBodyAt) break;
    const char* frame = in_.Peek(kBodyAt).data();
    const uint64_t size = uint64_t{LoadU32(frame)} + 8;
    const uint64_t id = LoadU64(frame + kIdAt);
    if (size == LoadU32(frame + kValueLengthAt) + kChecksumAt && id == id_.value_or(id) &&
        size <= std::min(in_.remaining(), kMaxRecordSize)) {
      const std::string_view bytes = in_.Take(size);
      if (const uint64_t version = SoundVersion(bytes, offset); version != 0) {
        id_ = id;
        version_ = version;
        return Record{{offset, size}, LoadU64(&bytes[kNumberAt]), bytes.substr(kBodyAt)};
      }
    }
    in_.Seek(offset + 1);
  }
  if (!id_) RefuseIfNewer(file_, name_);
  return std::nullopt;
}

std::string SealDocument(std::string_view kind, std::string_view body) {
  std::string bytes;
  Sealer sealer(kind, bytes);
  sealer.Seal(body, {}, bytes);
  sealer.Seal(body, {}, bytes);
  return bytes;
}

Document ReadDocument(const File& file, std::string_view name) {
  SealedScanner scanner(file, name);
  const auto first = scanner.Next();
  if (!first) FailDamaged("{}: damaged beyond reading", name);
  std::string body(first->body);
  return {std::move(body), scanner.version(), scanner.Next().has_value()};
}

}  // namespace seqfs
