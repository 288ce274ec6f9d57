#include "container/stage/record_pump.h"

#include <algorithm>

namespace seqfs {
namespace {

constexpr uint64_t kBatchSize = 2 * kMiB;

void AppendChecksums(std::string& checksums, std::string_view content) {
  for (size_t done = 0; done < content.size(); done += kChecksumChunk) {
    AppendU32(checksums, ChunkChecksum(content.substr(done, kChecksumChunk)));
  }
}

bool ShareUnit(const PendingRecord& a, const PendingRecord& b) {
  return a.IsStored() && b.IsStored() && a.entry.record->part == b.entry.record->part &&
         a.entry.record->unit == b.entry.record->unit;
}

}  // namespace

std::string SortKeyOf(const PendingRecord& item, const Writable& key_class, RecordOrder order) {
  std::string sort_key;
  const uint64_t place = item.replaces.value_or(UINT64_MAX);
  if (order == RecordOrder::kPlaceThenKey) AppendU64(sort_key, place);
  // Escaped and terminated, so that what follows cannot affect the order of the keys.
  const std::string key = key_class.SortKey(item.key);
  std::string_view rest = key;
  for (size_t zero = rest.find('\0'); zero != std::string_view::npos; zero = rest.find('\0')) {
    sort_key.append(rest.substr(0, zero + 1)).push_back('\xff');
    rest.remove_prefix(zero + 1);
  }
  sort_key.append(rest).append(2, '\0');
  if (order == RecordOrder::kKeyThenPlace) AppendU64(sort_key, place);
  return sort_key;
}

RecordPump::RecordPump(const Snapshot& source, Stage& stage, Target target, Progress& progress)
    : source_(source),
      stage_(stage),
      target_(std::move(target)),
      format_(target_.model),
      progress_(progress) {}

void RecordPump::ReadContent(const PendingRecord& item, uint64_t offset,
                             std::span<char> out) const {
  if (out.empty()) return;
  if (item.new_content) return item.new_content(offset, out);
  const Record& record = *item.entry.record;
  source_.PartOf(record.part)->Read(record, item.entry.attributes.size, offset, out);
}

// How many items, from the first on, are exactly one stored unit that suits the target; or 0.
size_t RecordPump::CopyableCount(std::span<const PendingRecord> items) const {
  if (!items[0].IsStored() || items[0].entry.record->index != 0) return 0;
  const Record& first = *items[0].entry.record;
  const Part& part = *source_.PartOf(first.part);
  if (part.format().header.compression != format_.header.compression ||
      part.format().codec != format_.codec) {
    return 0;
  }
  size_t count = 0;
  uint64_t size = 0;
  for (const PendingRecord& item : items) {
    if (!ShareUnit(item, items[0])) break;
    if (item.entry.record->index != count++ || item.entry.record->key != item.key) return 0;
    size += item.entry.attributes.size + item.key.size();
  }
  // Small blocks are joined, and an empty record is verified by nothing.
  if (format_.IsBlock() ? size < UnitEncoder::BlockSize(format_) / 2 : size == first.key.size()) {
    return 0;
  }
  return count == part.CountInUnit(first) ? count : 0;
}

Span RecordPump::StoredSpan(const Record& record) const {
  const uint64_t skip = format_.IsBlock() ? kSyncEntrySize : 0;
  return {record.unit.offset + skip, record.unit.size - skip};
}

RecordPump::Batch RecordPump::Encode(std::vector<PendingRecord> items) const {
  Batch batch{std::move(items), {}, std::make_unique<UnitEncoder>(format_)};
  const std::span<const PendingRecord> all = batch.items;
  std::string value;
  size_t copied_until = 0;
  for (size_t i = 0; i < all.size(); ++i) {
    const PendingRecord& item = all[i];
    if (const size_t count = i >= copied_until ? CopyableCount(all.subspan(i)) : 0; count > 0) {
      const Record& record = *item.entry.record;
      batch.encoded->AddStored(
          source_.PartOf(record.part)->Open()->checked->Read(StoredSpan(record)), count);
      copied_until = i + count;
    }
    const uint64_t size = item.entry.attributes.size;
    value.clear();
    format_.value.AppendPrefix(value, size);
    value.resize(value.size() + size);
    const std::span<char> content = std::span(value).last(size);
    ReadContent(item, 0, content);
    AppendChecksums(batch.checksums.emplace_back(), View(content));
    if (i < copied_until) continue;
    if (format_.value.IsScalar()) {
      value = source_.PartOf(item.entry.record->part)->ReadScalar(*item.entry.record);
    }
    batch.encoded->Add(item.key, value);
  }
  batch.encoded->EndBlock();
  return batch;
}

void RecordPump::Submit() {
  if (waiting_.empty()) return;
  pipeline_.Submit(
      [this, items = std::exchange(waiting_, {})]() mutable { return Encode(std::move(items)); });
  waiting_size_ = 0;
}

void RecordPump::Add(PendingRecord item) {
  if (item.entry.attributes.size > kLargeValue) {
    Submit();
    pipeline_.Drain();
    return StoreLarge(std::move(item));
  }
  // A block can be copied only if it is within one batch.
  if (waiting_size_ >= kBatchSize &&
      (waiting_size_ >= 8 * kBatchSize || !ShareUnit(item, waiting_.back()))) {
    Submit();
  }
  waiting_size_ += WeightOf(item.entry) + item.key.size();
  waiting_.push_back(std::move(item));
}

PartWriter& RecordPump::CurrentPart() {
  if (part_ && part_->data().size() >= target_.part_size) ClosePart();
  if (!part_) part_ = target_.open_part();
  return *part_;
}

void RecordPump::ClosePart() {
  stored_own_marker_ |= part_->data().stored_own_marker();
  parts_.push_back(std::exchange(part_, nullptr)->Finish());
}

void RecordPump::AddRow(PendingRecord& item, std::string checksums, Span unit, uint32_t index) {
  progress_.Advance(WeightOf(item.entry));
  const uint64_t number = part_->NoteRecord(item.key, unit, WeightOf(item.entry));
  item.entry.record = Record{
      part_->id(), unit, index, number, item.replaces, std::move(item.key), std::move(checksums)};
  stage_.SetRow(item.row, item.entry);
}

void RecordPump::Store(Batch batch) {
  Input bytes(batch.encoded->bytes());
  size_t next = 0;
  for (const auto& unit : batch.encoded->units()) {
    const Span span = CurrentPart().data().AppendUnit(bytes.Take(unit.size));
    for (uint32_t index = 0; index < unit.count; ++index, ++next) {
      AddRow(batch.items[next], std::move(batch.checksums[next]), span, index);
    }
  }
}

void RecordPump::StoreLarge(PendingRecord item) {
  const uint64_t size = item.entry.attributes.size;
  std::string checksums;
  std::string piece;
  uint64_t done = 0;
  const auto next_content = [&]() -> std::string_view {
    piece.resize(std::min(kLargeValue, size - done));
    ReadContent(item, done, piece);
    AppendChecksums(checksums, piece);
    done += piece.size();
    return piece;
  };
  SequenceWriter& data = CurrentPart().data();
  Span unit;
  if (CopyableCount({&item, 1}) == 1) {
    while (!next_content().empty()) {
    }
    const auto file = source_.PartOf(item.entry.record->part)->Open()->checked;
    Input stored(*file, StoredSpan(*item.entry.record), kLargeValue);
    unit = data.AppendUnit([&] { return stored.Take(std::min(kLargeValue, stored.remaining())); });
  } else {
    // The prefix is a piece of its own, so that a codec's chunks line up with the checksums.
    std::string prefix;
    format_.value.AppendPrefix(prefix, size);
    std::string_view first = prefix;
    unit = data.AppendRecord(item.key, prefix.size() + size, [&] {
      return first.empty() ? next_content() : std::exchange(first, {});
    });
  }
  AddRow(item, std::move(checksums), unit, 0);
}

std::vector<PartInfo> RecordPump::Finish(bool even_empty) {
  Submit();
  pipeline_.Drain();
  if (even_empty && !part_ && parts_.empty()) CurrentPart();
  if (part_) ClosePart();
  return std::move(parts_);
}

RecordPump::Target NewParts(Stage& stage) {
  const Manifest& manifest = stage.manifest();
  const auto open_part = [&stage] { return stage.NewPart(); };
  const bool may_split = stage.layout().shape == Shape::kFolder;
  return {manifest.model, open_part, may_split ? manifest.part_size : UINT64_MAX};
}

}  // namespace seqfs
