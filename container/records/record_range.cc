#include "container/records/record_range.h"

#include "container/base/fail.h"
#include "container/naming/names.h"
#include "container/records/quick_printer.h"
#include "container/records/sidecar_watch.h"

namespace seqfs {
namespace {

constexpr size_t kRangeText = 16 * kMiB;
constexpr size_t kLargeUnit = 8 * kMiB;

class RecordCollector final : public UnitSink {
 public:
  RecordCollector(const RecordRequest& request, const SidecarWatch& file, RecordRange& found)
      : request_(request), format_(request.part.format()), file_(file), found_(found) {
    if (request.format == nullptr) return;
    printer_.emplace(*request.format, format_.header, request.table_sizes);
    if (request.catalog == nullptr && !request.limit)
      quick_.emplace(*request.format, format_.header);
  }

  Outcome Take(const Unit& unit, Input& in) override {
    if (found_.text.size() > kRangeText || IsAtLimit() || (request_.is_guess && IsLarge(unit))) {
      return Outcome::kDeclined;
    }
    before_last_ = {found_.text.size(), found_.count, found_.units_end, found_.keys_hash,
                    found_.bad_units.size()};
    found_.units_end = unit.span.end();
    try {
      AddRecords(unit, ReadValues(unit, in));
    } catch (const DamageError& error) {
      found_.bad_units.push_back({unit.span, error.what()});
    }
    if (found_.bad_units.size() == before_last_.bad_units) return Outcome::kTaken;
    if (!request_.is_guess) return Outcome::kTakenDamaged;
    DropLast();
    return Outcome::kDeclined;
  }

  void DropLast() override {
    found_.text.resize(before_last_.text_size);
    found_.count = before_last_.count;
    found_.units_end = before_last_.units_end;
    found_.keys_hash = before_last_.keys_hash;
    found_.bad_units.resize(before_last_.bad_units);
    if (request_.limit) found_.marks.resize(found_.count);
  }

  void Finish() {
    found_.table_sizes_before = request_.table_sizes;
    found_.table_sizes_after = printer_ ? printer_->table_sizes() : request_.table_sizes;
    if (printer_) found_.undecodable = printer_->undecodable();
  }

 private:
  struct Totals {
    size_t text_size;
    uint64_t count;
    uint64_t units_end;
    uint64_t keys_hash;
    size_t bad_units;
  };

  [[nodiscard]] bool IsAtLimit() const { return request_.limit && found_.count >= *request_.limit; }

  [[nodiscard]] bool IsLarge(const Unit& unit) const {
    return unit.span.size > kLargeUnit ||
           (format_.IsBlock() && unit.value_ends.back() > kLargeUnit);
  }

  std::string_view ReadValues(const Unit& unit, Input& in) {
    in.Seek(unit.stored_values.offset);
    const std::string_view stored = in.Take(unit.stored_values.size);
    if (file_.IsDamaged(unit.span)) FailDamaged("its .crc file disagrees");
    if (format_.codec == nullptr) return stored;
    if (format_.IsBlock()) {
      DecodeValues(format_, unit, stored, 0, plain_);
    } else {
      // The size is not known, and a guess that is too small costs a second decoding.
      const size_t expected =
          std::min(std::max(8 * stored.size(), 2 * plain_.size()) + 64, kLargeUnit);
      format_.codec->Decode(stored, expected, request_.is_guess ? kLargeUnit : INT32_MAX, plain_);
    }
    return plain_;
  }

  void AddRecords(const Unit& unit, std::string_view values) {
    if (quick_ && quick_->TryPrint(unit, values, found_.text)) {
      found_.count += unit.count();
      return;
    }
    for (uint32_t i = 0; i < unit.count() && !IsAtLimit(); ++i) {
      const std::string_view key = unit.Key(i);
      const Span place = unit.Value(i, values.size());
      const std::string_view value = values.substr(place.offset, place.size);
      const size_t start = found_.text.size();
      try {
        if (request_.catalog != nullptr) Verify(unit, i, key, value);
        Add(key, value);
      } catch (const DamageError& error) {
        found_.text.resize(start);
        // Where checksums vouch for each record, the others of the block can be trusted.
        if (request_.catalog == nullptr) DropLast();
        found_.units_end = unit.span.end();
        if (found_.bad_units.size() == before_last_.bad_units)
          found_.bad_units.push_back({unit.span, error.what()});
        if (request_.catalog == nullptr) return;
        continue;
      }
      ++found_.count;
      if (request_.limit) found_.marks.push_back({found_.text.size(), unit.span.offset});
    }
  }

  void Add(std::string_view key, std::string_view value) {
    if (printer_) return printer_->Print(key, value, found_.text);
    std::ignore = format_.value.Payload(value);
    AppendString(found_.text, key);
    AppendString(found_.text, value);
  }

  // A record that does not have its key for a name cannot be found in the catalog.
  void Verify(const Unit& unit, uint32_t index, std::string_view key, std::string_view value) {
    found_.keys_hash += Hash(key);
    const std::string path = PathOfKey(format_.key, key).path;
    std::optional<Entry> entry;
    try {
      if (!path.empty()) entry = request_.catalog->Find(DirectoryOf(path), NameOf(path));
    } catch (const TableDamageError&) {  // That is no fault of the record.
    }
    if (!entry || !entry->record) return;
    const Record& record = *entry->record;
    if (record.part != request_.part_id || record.unit.offset != unit.span.offset ||
        record.index != index)
      return;
    const std::string_view content = ContentOf(format_.value, value, scratch_);
    if (content.size() != entry->attributes.size) FailDamaged("the value's size has changed");
    VerifyContent(record, 0, content);
  }

  const RecordRequest& request_;
  const Format& format_;
  const SidecarWatch& file_;
  RecordRange& found_;
  std::optional<LinePrinter> printer_;
  std::optional<QuickPrinter> quick_;
  Totals before_last_{};
  std::string plain_, scratch_;
};

}  // namespace

RecordRange ReadRecordRange(const RecordRequest& request, std::string buffer) {
  const SidecarWatch file(request.part.Open(), request.may_grow);
  RecordRange found;
  found.text = std::move(buffer);
  found.text.clear();
  RecordCollector collector(request, file, found);
  static_cast<WalkedRange&>(found) =
      WalkUnits(request.part.format(), file, request.range, request.stop, collector);
  collector.Finish();
  return found;
}

}  // namespace seqfs
