#include "container/parts/part.h"

#include <algorithm>

#include "container/base/fail.h"
#include "container/parts/large_values.h"
#include "container/parts/survey.h"

namespace seqfs {
namespace {

constexpr uint64_t kLargeBlock = 8 * kMiB;
constexpr uint64_t kBlockWorthSpilling = 128 * kKiB;

// `chunks` starts at a chunk boundary, `offset`, and ends at one or with the content.
void Verify(const Record& record, uint64_t offset, std::string_view chunks) {
  if (record.checksums.empty()) return;
  for (uint64_t done = 0; done < chunks.size(); done += kChecksumChunk) {
    const uint64_t at = (offset + done) / kChecksumChunk * 4;
    if (at + 4 > record.checksums.size() ||
        ChunkChecksum(chunks.substr(done, kChecksumChunk)) != LoadU32(&record.checksums[at])) {
      FailDamaged("the content fails its checksum");
    }
  }
}

// The whole chunks that hold `size` bytes from `offset`.
Span ChunksAround(uint64_t offset, uint64_t size, uint64_t content_size) {
  const uint64_t start = offset / kChecksumChunk * kChecksumChunk;
  const uint64_t end = (offset + size + kChecksumChunk - 1) / kChecksumChunk * kChecksumChunk;
  return {start, std::min(end, content_size) - start};
}

void CheckSize(uint64_t found, uint64_t expected) {
  if (found != expected) FailDamaged("the value has {} bytes, not {}", found, expected);
}

}  // namespace

struct Part::Loaded {
  [[nodiscard]] uint64_t Cost() const {
    return sizeof(Loaded) + plain.capacity() + unit.keys.size() + 8 * unit.count() +
           (large && !spill ? 4 * kMiB : 0);
  }

  [[nodiscard]] std::string_view Value(const Record& record) const {
    const Span value = unit.Value(record.index, plain.size());
    return std::string_view(plain).substr(value.offset, value.size);
  }

  Unit unit;
  std::string plain;
  std::unique_ptr<LargeValues> large;  // In place of `plain`.
  std::shared_ptr<File> spill;         // Where `large` reads, if not in the part.
  std::atomic<int> prefix_size{-1};    // Of a large unit's only value, once it is known.
  Cache partly_read_chunks{kMiB};
};

Part::Part(const PartInfo& info, std::string path, std::shared_ptr<FilePool> files,
           std::shared_ptr<Cache> cache)
    : format_(info.header),
      path_(std::move(path)),
      has_torn_tail_(info.HasTornTail()),
      is_final_(info.is_checksummed && info.is_ours),
      files_(std::move(files)),
      cache_(std::move(cache)) {
  if (info.is_checksummed) return;
  unchecksummed_ = {.header = info.header, .length = info.length, .tail_hash = info.tail_hash};
}

std::shared_ptr<OpenPart> Part::Open() const {
  {
    const std::lock_guard lock(mutex_);
    if (pinned_) return pinned_;
  }
  try {
    return has_torn_tail_ ? files_->OpenCut(path_) : files_->Open(path_, is_final_);
  } catch (const Error& error) {
    // The file that is being read does exist.
    throw Error(error.code() == ENOENT ? EIO : error.code(), error.what());
  }
}

void Part::Pin(std::shared_ptr<OpenPart> open) const {
  const std::lock_guard lock(mutex_);
  pinned_ = std::move(open);
}

void Part::RequireSameFile(const File& file) const {
  const uint64_t stamp = unchecksummed_ ? file.ChangeStamp() : 0;
  if (stamp == 0 || stamp == verified_stamp_) return;
  const PartInfo& info = *unchecksummed_;
  // The tail of a part that was never scanned is not known, and that of a cut one is gone.
  const bool has_tail = info.tail_hash != 0 && file.Size() >= info.length;
  if (!file.Head(info.header.size).ends_with(info.header.marker) ||
      (has_tail && TailHash(file, info) != info.tail_hash)) {
    FailDamaged("another program has written over the file that held this record");
  }
  verified_stamp_ = stamp;
}

auto Part::NamingDamage(const Record& record, auto read) const {
  try {
    return read();
  } catch (const Error& error) {
    // A garbled length can also look like a unit past the limits.
    if (error.kind() != ErrorKind::kDamage && error.code() != EFBIG) throw;
    FailDamaged("{}: damaged at offset {}: {}", path_, record.unit.offset, error.what());
  }
}

std::shared_ptr<Part::Loaded> Part::Decode(const File& file, Span span,
                                           uint64_t content_size) const {
  auto loaded = std::make_shared<Loaded>();
  Unit& unit = loaded->unit;
  // A small unit is fetched by the first read.
  Input in(file, span, span.size <= 2 * kLargeValue ? span.size : 4 * kKiB);
  ReadUnit(format_, in, unit);
  if (!in.AtEnd()) FailDamaged("the record's length has changed");

  const uint64_t plain_size =
      format_.IsBlock() ? unit.value_ends.back() : content_size + Writable::kHeadSize;
  const uint64_t most = unit.count() > 1 ? kLargeBlock : kLargeValue + Writable::kHeadSize;
  if (!format_.value.IsScalar() && (plain_size > most || unit.stored_values.size > 2 * most)) {
    loaded->large =
        std::make_unique<LargeValues>(format_.codec, unit.stored_values, plain_size + 16 * kMiB);
    return loaded;
  }
  if (std::max(plain_size, unit.stored_values.size) > kMaxKeyBytesPerUnit) {
    FailDamaged("numbers that are too long");
  }
  const Cache::Key key{cache_owner_, span.offset, 0};
  const bool may_spill =
      unit.count() > 1 && plain_size >= kBlockWorthSpilling && !format_.value.IsScalar();
  if (const auto kept = may_spill ? files_->spill().Find(key) : std::nullopt) {
    loaded->large = std::make_unique<LargeValues>(nullptr, kept->span, plain_size);
    loaded->spill = kept->file;
    return loaded;
  }
  in.Seek(unit.stored_values.offset);
  DecodeValues(format_, unit, in.Take(unit.stored_values.size), plain_size, loaded->plain);
  if (may_spill) files_->spill().NoteDecoded(key, loaded->plain);
  return loaded;
}

std::shared_ptr<Part::Loaded> Part::Load(const Record& record, uint64_t size, bool keep) const {
  const auto decode = [&] {
    const auto open = Open();
    auto decoded = Decode(*open->checked, record.unit, size);
    RequireSameFile(*open->raw);
    return decoded;
  };
  auto loaded = keep || format_.IsBlock()
                    ? cache_->Get<Loaded>({cache_owner_, record.unit.offset, 0}, decode)
                    : decode();
  if (record.index >= loaded->unit.count() || loaded->unit.Key(record.index) != record.key) {
    FailDamaged("the record's key has changed");
  }
  return loaded;
}

void Part::Read(const Record& record, uint64_t size, uint64_t offset, std::span<char> out) const {
  NamingDamage(record, [&] {
    const auto loaded = Load(record, size, out.size() < size);
    if (loaded->large) return ReadLarge(*loaded, record, size, offset, out);
    std::string scratch;
    const std::string_view content = ContentOf(format_.value, loaded->Value(record), scratch);
    CheckSize(content.size(), size);
    const Span chunks = ChunksAround(offset, out.size(), size);
    Verify(record, chunks.offset, content.substr(chunks.offset, chunks.size));
    content.copy(out.data(), out.size(), offset);
  });
}

void Part::ReadLarge(Loaded& loaded, const Record& record, uint64_t size, uint64_t offset,
                     std::span<char> out) const {
  const auto open = loaded.spill ? nullptr : Open();
  const auto file = open ? open->checked : loaded.spill;
  const Span value = loaded.unit.Value(record.index, INT32_MAX);
  int prefix_size = loaded.prefix_size;
  if (prefix_size < 0) {
    std::string head(std::min<uint64_t>(Writable::kHeadSize, value.size), '\0');
    head.resize(loaded.large->ReadAt(*file, value.offset, head));
    const Span content = format_.value.Locate(head, value.size);
    if (!format_.value.IsOpaque()) CheckSize(content.size, size);
    prefix_size = static_cast<int>(content.offset);
    if (loaded.unit.count() == 1) loaded.prefix_size = prefix_size;
  }
  const auto read = [&](uint64_t from, std::span<char> into) {
    if (loaded.large->ReadAt(*file, value.offset + prefix_size + from, into) < into.size()) {
      FailDamaged("the value is shorter than it says");
    }
    if (open) RequireSameFile(*open->raw);
    Verify(record, from, View(into));
  };
  const Span chunks = ChunksAround(offset, out.size(), size);
  if (record.checksums.empty() || chunks.size == out.size()) return read(offset, out);

  // Chunks that are wanted only in part are kept, since the next read will want the rest.
  for (uint64_t at = chunks.offset; at < chunks.end(); at += kChecksumChunk) {
    const uint64_t chunk_size = std::min(kChecksumChunk, size - at);
    if (at >= offset && at + chunk_size <= offset + out.size()) {
      read(at, out.subspan(at - offset, chunk_size));
      continue;
    }
    const Cache::Key key{record.index, at, 0};
    auto chunk = loaded.partly_read_chunks.Find<std::string>(key);
    if (!chunk) {
      chunk = std::make_shared<std::string>(chunk_size, '\0');
      read(at, *chunk);
      loaded.partly_read_chunks.Insert(key, chunk, chunk_size);
    }
    const uint64_t from = std::max(at, offset);
    chunk->copy(&out[from - offset], offset + out.size() - from, from - at);
  }
}

std::string Part::ReadScalar(const Record& record) const {
  return NamingDamage(record, [&] {
    return std::string(format_.value.Payload(Load(record, 0, false)->Value(record)));
  });
}

size_t Part::CountInUnit(const Record& record) const {
  if (!format_.IsBlock()) return 1;
  return NamingDamage(record, [&] { return Load(record, 0, true)->unit.count(); });
}

}  // namespace seqfs
