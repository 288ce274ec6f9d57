#include "container/format/sequence_reader.h"

#include <algorithm>

#include "container/base/fail.h"

namespace seqfs {
namespace {

constexpr uint64_t kRangeMemory = 16 * kMiB;
constexpr uint64_t kSmallValue = 64 * kKiB;

// Notes the keys, and the size of each value's content.
class KeyCollector final : public UnitSink {
 public:
  KeyCollector(const Format& format, const File& file, ScannedRange& found)
      : format_(format), file_(file), found_(found) {}

  Outcome Take(const Unit& unit, Input& in) override {
    if (found_.keys.size() + found_.records.size() * sizeof(ScannedRecord) > kRangeMemory) {
      return Outcome::kDeclined;
    }
    last_value_is_damaged_ = false;
    plain_.clear();
    for (uint32_t i = 0; i < unit.count(); ++i) {
      const std::string_view key = unit.Key(i);
      ScannedRecord record{unit.span, i, static_cast<uint32_t>(key.size()), found_.keys.size()};
      try {
        record.content_size =
            format_.IsBlock() ? BlockContentSize(unit, in, i) : RecordContentSize(unit, in);
      } catch (const DamageError&) {
        // The key is still shown, so that the loss is seen.
        record.content_size = 1;
        last_value_is_damaged_ = true;
      }
      found_.keys.append(key);
      found_.records.push_back(record);
    }
    return last_value_is_damaged_ ? Outcome::kTakenDamaged : Outcome::kTaken;
  }

  void DropLast() override {
    found_.records.resize(found_.records.size() - found_.records.back().index - 1);
  }

 private:
  uint64_t BlockContentSize(const Unit& unit, Input& in, uint32_t index) {
    const Writable& value_class = format_.value;
    const Span value = unit.Value(index, 0);
    if (value_class.IsByteString()) return value_class.PayloadSize(value.size);
    if (value_class.IsOpaque()) return value.size;
    if (!value_class.IsScalar()) return 0;
    if (index == 0) {
      if (unit.value_ends.back() > unit.count() * Writable::kHeadSize ||
          unit.stored_values.size > kMaxKeyBytesPerUnit) {
        FailDamaged("numbers that are too long");
      }
      in.Seek(unit.stored_values.offset);
      DecodeValues(format_, unit, in.Take(unit.stored_values.size), 0, plain_);
    }
    if (last_value_is_damaged_) FailDamaged("a damaged block");
    return ContentOf(value_class, std::string_view(plain_).substr(value.offset, value.size),
                     scratch_)
        .size();
  }

  uint64_t RecordContentSize(const Unit& unit, Input& in) {
    const Writable& value_class = format_.value;
    in.Seek(unit.stored_values.offset);
    uint64_t size = unit.stored_values.size;
    if (format_.codec == nullptr) {
      plain_ = in.Peek(Writable::kHeadSize).substr(0, std::min(size, Writable::kHeadSize));
    } else if (size <= kSmallValue) {
      Input stored(in.Take(size));
      size = DecodeHead(unit, stored);
    } else {
      Input stored(file_, unit.stored_values, 4 * kKiB);
      size = DecodeHead(unit, stored);
    }
    if (value_class.IsScalar()) return ContentOf(value_class, plain_, scratch_).size();
    return value_class.Locate(plain_, size).size;
  }

  // Puts the start of a value in `plain_`. Returns its size if that is needed, else an upper bound.
  uint64_t DecodeHead(const Unit& unit, Input& stored) {
    const bool needs_size = format_.value.IsOpaque();
    uint64_t size = 0;
    bool is_whole = true;
    format_.codec->Stream(stored, needs_size ? kKiB : Writable::kHeadSize, [&](auto piece) {
      plain_.append(piece.substr(0, Writable::kHeadSize - plain_.size()));
      size += piece.size();
      if (size > INT32_MAX) {
        Fail(EFBIG, "the value at offset {} expands past the limit of 2 GiB", unit.span.offset);
      }
      is_whole = needs_size || size < Writable::kHeadSize;
      return is_whole;
    });
    return is_whole ? size : INT32_MAX;
  }

  const Format& format_;
  const File& file_;
  ScannedRange& found_;
  bool last_value_is_damaged_ = false;
  std::string plain_, scratch_;
};

}  // namespace

ScannedRange ScanRange(const Format& format, const File& file, Span range, uint64_t stop) {
  ScannedRange found;
  KeyCollector collector(format, file, found);
  static_cast<WalkedRange&>(found) = WalkUnits(format, file, range, stop, collector);
  return found;
}

std::string_view ContentOf(const Writable& value_class, std::string_view value,
                           std::string& scratch) {
  if (!value_class.IsScalar()) return value_class.Payload(value);
  return scratch = value_class.Print(value) + '\n';
}

}  // namespace seqfs
