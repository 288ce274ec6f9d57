#include "container/parts/part.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>

#include "container/base/fail.h"
#include "container/parts/large_values.h"
#include "container/parts/survey.h"

namespace seqfs {
namespace {

constexpr uint64_t kLargeBlock = 8 * kMiB;
constexpr uint64_t kWorthSpilling = 128 * kKiB;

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

void VerifyContent(const Record& record, uint64_t offset, std::string_view chunks) {
  if (record.checksums.empty()) return;
  for (uint64_t done = 0; done < chunks.size(); done += kChecksumChunk) {
    const uint64_t at = (offset + done) / kChecksumChunk * 4;
    if (at + 4 > record.checksums.size() ||
        ChunkChecksum(chunks.substr(done, kChecksumChunk)) != LoadU32(&record.checksums[at])) {
      FailDamaged("the content fails its checksum");
    }
  }
}

// A record or block whose keys have been read. Its values are in one of three places.
struct Part::Loaded {
  [[nodiscard]] uint64_t Cost() const {
    return sizeof(Loaded) + plain.capacity() + unit.keys.size() + 8 * unit.count() +
           (large ? large->Cost() : 0);
  }

  [[nodiscard]] std::string_view Value(const Record& record) const {
    const Span value = unit.Value(record.index, plain.size());
    return std::string_view(plain).substr(value.offset, value.size);
  }

  Unit unit;
  std::string plain;                   // The values, if they are in memory.
  std::unique_ptr<LargeValues> large;  // Reads the values, if they are too large for memory.
  bool is_spilled = false;             // The values have moved from memory to DecodedUnits.
  std::atomic<int> prefix_size{-1};    // Of the unit's only value, once ReadLarge knows it.
  const uint64_t chunk_owner = Cache::NewOwner();  // For its partly read chunks in the cache.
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

Part::~Part() { files_->reading().decoded_units.DropPart(cache_owner_); }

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

// Returns whether the unit has been decoded before, and so has not stayed in the cache.
bool Part::NoteDecoding(Span span) const {
  Cache& decoded_before = files_->reading().decoded_before;
  static const auto kMark = std::make_shared<bool>();
  if (decoded_before.Find<bool>(CacheKey(span))) return true;
  decoded_before.Insert(CacheKey(span), kMark, 1);
  return false;
}

void Part::DecodeInto(Loaded& loaded, const File& file, Span span, uint64_t size,
                      Span wanted) const {
  Unit& unit = loaded.unit;
  DecodedUnits& decoded_units = files_->reading().decoded_units;
  // A small unit is fetched by the first read.
  const bool is_small = span.size <= 2 * kLargeValue && size <= kLargeValue;
  Input in(file, span, is_small ? span.size : 4 * kKiB);
  ReadUnit(format_, in, unit);
  if (!in.AtEnd()) FailDamaged("the record's length has changed");

  const bool is_shared = unit.count() > 1;
  const uint64_t plain_size =
      format_.IsBlock() ? unit.value_ends.back() : size + Writable::kHeadSize;
  const uint64_t prefixes_size = std::min<uint64_t>(plain_size, unit.count() * Writable::kHeadSize);
  const uint64_t content_size = format_.IsBlock() ? plain_size - prefixes_size : size;
  const uint64_t most = is_shared ? kLargeBlock : kLargeValue + Writable::kHeadSize;
  const bool is_large =
      !format_.value.IsScalar() && (plain_size > most || unit.stored_values.size > 2 * most);
  // A unit that has left the cache while it was in use would be decoded for every read from now on.
  // The start of a lone value is no sign of that: the file may simply be read once more.
  const bool may_spill = !is_large && !format_.value.IsScalar() && plain_size >= kWorthSpilling &&
                         (is_shared || wanted.size < size);
  const bool keeps_coming_back =
      may_spill && NoteDecoding(span) && (is_shared || wanted.offset > 0);
  const bool can_seek =
      format_.codec == nullptr || dynamic_cast<const FramedCodec*>(format_.codec) != nullptr;

  if (is_large || (keeps_coming_back && !is_shared && can_seek)) {
    const LargeValues::Description description{.codec = format_.codec,
                                               .stored = unit.stored_values,
                                               .content_size = content_size,
                                               .limit = plain_size + 16 * kMiB,
                                               .key = DecodedKey(span)};
    loaded.large = std::make_unique<LargeValues>(description, *cache_, decoded_units);
    return;
  }
  if (std::max(plain_size, unit.stored_values.size) > kMaxKeyBytesPerUnit) {
    FailDamaged("numbers that are too long");
  }
  loaded.is_spilled = may_spill && decoded_units.Find(DecodedKey(span));
  if (loaded.is_spilled) return;
  in.Seek(unit.stored_values.offset);
  DecodeValues(format_, unit, in.Take(unit.stored_values.size), plain_size, loaded.plain);
  if (keeps_coming_back && decoded_units.TrySpill(DecodedKey(span), content_size, loaded.plain)) {
    loaded.is_spilled = true;
    std::string().swap(loaded.plain);
  }
}

std::shared_ptr<Part::Loaded> Part::Decode(Span span, uint64_t size, Span wanted) const {
  const auto open = Open();
  auto loaded = std::make_shared<Loaded>();
  DecodeInto(*loaded, *open->checked, span, size, wanted);
  RequireSameFile(*open->raw);
  return loaded;
}

std::shared_ptr<Part::Loaded> Part::FindLoaded(Span span) const {
  if (auto found = cache_->Find<Loaded>(CacheKey(span))) return found;
  return files_->reading().large_units.Find<Loaded>(CacheKey(span));
}

std::shared_ptr<Part::Loaded> Part::LoadAndKeep(Span span, uint64_t size, Span wanted) const {
  if (auto found = FindLoaded(span)) return found;
  // Of several threads that want the same unit, one loads it and the others wait.
  {
    std::unique_lock lock(mutex_);
    loading_ended_.wait(lock, [&] { return loading_.insert(span.offset).second; });
  }
  const absl::Cleanup end_loading = [&] {
    const std::lock_guard lock(mutex_);
    loading_.erase(span.offset);
    loading_ended_.notify_all();
  };
  if (auto found = FindLoaded(span)) return found;
  auto loaded = Decode(span, size, wanted);
  if (loaded->large || (loaded->is_spilled && loaded->unit.count() == 1)) {
    files_->reading().large_units.Insert(CacheKey(span), loaded,
                                         std::max(loaded->Cost(), ReadingState::kLeastUnitCost));
  } else {
    cache_->Insert(CacheKey(span), loaded, loaded->Cost());
  }
  return loaded;
}

std::shared_ptr<Part::Loaded> Part::Load(const Record& record, uint64_t size, Span wanted) const {
  const bool keeps = format_.IsBlock() || wanted.size < size || size > kLargeValue;
  auto loaded = keeps ? LoadAndKeep(record.unit, size, wanted) : Decode(record.unit, size, wanted);
  if (record.index >= loaded->unit.count() || loaded->unit.Key(record.index) != record.key) {
    FailDamaged("the record's key has changed");
  }
  return loaded;
}

void Part::Read(const Record& record, uint64_t size, uint64_t offset, std::span<char> out) const {
  NamingDamage(record, [&] {
    ReadingState& reading = files_->reading();
    auto loaded = Load(record, size, {offset, out.size()});
    std::shared_ptr<const File> spilled;
    while (loaded->is_spilled) {
      spilled = reading.decoded_units.Find(DecodedKey(record.unit));
      if (spilled) break;
      // The spilled values have been dropped since, so the unit starts afresh.
      for (Cache* cache : {cache_.get(), &reading.large_units, &reading.decoded_before}) {
        cache->Erase(CacheKey(record.unit));
      }
      loaded = Load(record, size, {offset, out.size()});
    }
    if (loaded->large || spilled) {
      ReadLarge(*loaded, spilled.get(), record, size, offset, out);
      return reading.decoded_units.NoteDelivered(DecodedKey(record.unit), out.size());
    }
    std::string scratch;
    const std::string_view content = ContentOf(format_.value, loaded->Value(record), scratch);
    CheckSize(content.size(), size);
    const Span chunks = ChunksAround(offset, out.size(), size);
    VerifyContent(record, chunks.offset, content.substr(chunks.offset, chunks.size));
    content.copy(out.data(), out.size(), offset);
  });
}

void Part::ReadLarge(Loaded& loaded, const File* spilled, const Record& record, uint64_t size,
                     uint64_t offset, std::span<char> out) const {
  const auto open = spilled != nullptr ? nullptr : Open();
  const auto read_values = [&](uint64_t from, std::span<char> into) {
    return open ? loaded.large->ReadAt(*open->checked, from, into) : spilled->ReadAt(from, into);
  };
  const Span value = loaded.unit.Value(record.index, INT32_MAX);
  int prefix_size = loaded.prefix_size;
  if (prefix_size < 0) {
    std::string head(std::min<uint64_t>(Writable::kHeadSize, value.size), '\0');
    head.resize(read_values(value.offset, head));
    const Span content = format_.value.Locate(head, value.size);
    if (!format_.value.IsOpaque()) CheckSize(content.size, size);
    prefix_size = static_cast<int>(content.offset);
    if (loaded.unit.count() == 1) loaded.prefix_size = prefix_size;
  }
  const auto read = [&](uint64_t from, std::span<char> into) {
    if (read_values(value.offset + prefix_size + from, into) < into.size()) {
      FailDamaged("the value is shorter than it says");
    }
    if (open) RequireSameFile(*open->raw);
    VerifyContent(record, from, View(into));
  };
  const Span chunks = ChunksAround(offset, out.size(), size);
  if (record.checksums.empty() || chunks.size == out.size()) return read(offset, out);

  // A chunk is kept until it has been read to its end, since the next read will want the rest.
  for (uint64_t at = chunks.offset; at < chunks.end(); at += kChecksumChunk) {
    const uint64_t chunk_size = std::min(kChecksumChunk, size - at);
    if (at >= offset && at + chunk_size <= offset + out.size()) {
      read(at, out.subspan(at - offset, chunk_size));
      continue;
    }
    const Cache::Key key{loaded.chunk_owner, record.index, at};
    const bool reaches_end = at + chunk_size <= offset + out.size();
    auto chunk = cache_->Find<std::string>(key);
    if (!chunk) {
      chunk = std::make_shared<std::string>(chunk_size, '\0');
      read(at, *chunk);
      if (!reaches_end) cache_->Insert(key, chunk, chunk_size);
    } else if (reaches_end) {
      cache_->Erase(key);
    }
    const uint64_t from = std::max(at, offset);
    chunk->copy(&out[from - offset], offset + out.size() - from, from - at);
  }
}

std::string Part::ReadScalar(const Record& record) const {
  return NamingDamage(record, [&] {
    return std::string(format_.value.Payload(Load(record, 0, {})->Value(record)));
  });
}

size_t Part::CountInUnit(const Record& record) const {
  if (!format_.IsBlock()) return 1;
  return NamingDamage(record, [&] { return Load(record, 0, {})->unit.count(); });
}

}  // namespace seqfs
