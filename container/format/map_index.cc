#include "container/format/map_index.h"

#include "container/base/fail.h"
#include "container/format/sequence_writer.h"

namespace seqfs {
namespace {

constexpr uint64_t kRecordsPerEntry = 128;
constexpr uint64_t kBytesPerEntry = kMiB;
constexpr uint64_t kMaxIndexMemory = 256 * kMiB;

}  // namespace

std::vector<IndexEntry> ReadMapIndex(const File& file, const std::string& key_class) {
  file.WillRead({0, file.Size()});
  const Format format(ReadHeader(file));
  if (format.header.key_class != key_class || format.header.value_class != kLongClass) {
    FailDamaged("its classes do not fit the data");
  }
  Input in(file, {format.header.size, file.Size() - format.header.size});
  std::vector<IndexEntry> entries;
  uint64_t memory = 0;
  Unit unit;
  std::string values;
  while (!in.AtEnd()) {
    const bool at_sync =
        !format.sync_entry.empty() && in.Peek(kSyncEntrySize).starts_with(format.sync_entry);
    if (at_sync && (!format.IsBlock() || in.remaining() == kSyncEntrySize)) {
      in.Skip(kSyncEntrySize);
      continue;
    }
    if (format.IsBlock() && !at_sync) FailDamaged("no sync entry at offset {}", in.position());
    ReadUnit(format, in, unit);
    memory += unit.keys.size() + unit.count() * sizeof(IndexEntry);
    const uint64_t plain_size = format.IsBlock() ? unit.value_ends.back() : 0;
    if (memory + unit.stored_values.size + plain_size > kMaxIndexMemory) {
      Fail(EFBIG, "it is too large to hold in memory");
    }
    in.Seek(unit.stored_values.offset);
    DecodeValues(format, unit, in.Take(unit.stored_values.size), sizeof(uint64_t), values);
    for (size_t i = 0; i < unit.count(); ++i) {
      format.key.Validate(unit.Key(i));
      const Span value = unit.Value(i, values.size());
      Input offset(std::string_view(values).substr(value.offset, value.size));
      entries.push_back({std::string(unit.Key(i)), offset.U64()});
    }
  }
  return entries;
}

void WriteMapIndex(std::shared_ptr<WritableFile> file, const std::string& key_class,
                   const std::vector<IndexEntry>& entries) {
  SequenceWriter writer(std::move(file),
                        NewHeader({.key_class = key_class,
                                   .value_class = std::string(kLongClass),
                                   .compression = Compression::kBlock,
                                   .codec_class = std::string(kDefaultCodecClass)}));
  UnitEncoder encoder(writer.format());
  for (const IndexEntry& entry : entries) {
    std::string offset;
    AppendU64(offset, entry.offset);
    encoder.Add(entry.key, offset);
  }
  encoder.EndBlock();
  Input encoded(encoder.bytes());
  for (const auto& unit : encoder.units()) writer.AppendUnit(encoded.Take(unit.size));
  writer.Finish();
}

void IndexSampler::Add(std::string_view key, uint64_t unit_offset) {
  // Starting only at the first of equal keys makes Hadoop's `get` return that one.
  const bool can_start = previous_offset_ != 0 && unit_offset != previous_offset_ &&
                         key != previous_key_ && !entries_.empty();
  if (entries_.empty() || (can_start && (records_since_entry_ >= kRecordsPerEntry ||
                                         unit_offset - entries_.back().offset >= kBytesPerEntry))) {
    entries_.push_back({std::string(key), unit_offset});
    records_since_entry_ = 0;
  }
  ++records_since_entry_;
  previous_key_ = key;
  previous_offset_ = unit_offset;
}

}  // namespace seqfs
