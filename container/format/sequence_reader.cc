#include "container/format/sequence_reader.h"

#include <algorithm>

#include "container/base/fail.h"

namespace seqfs {
namespace {

constexpr uint64_t kStretchMemory = 16 * kMiB;
constexpr uint64_t kWindow = 64 * kKiB;

class StretchReader {
 public:
  StretchReader(const Format& format, const File& file, Span range, uint64_t stop)
      : format_(format), file_(file), in_(file, range, kWindow), end_(range.end()), stop_(stop) {
    stretch_.span.offset = range.offset;
  }

  ScannedRange Read() && {
    while (!in_.AtEnd()) {
      const uint64_t position = in_.position();
      try {
        if (!Step()) break;
      } catch (const DamageError& error) {
        SkipDamage(position, error.what());
      }
    }
    stretch_.span.size = in_.position() - stretch_.span.offset;
    return std::move(stretch_);
  }

 private:
  bool AtSyncEntry(size_t ahead = 0) {
    const std::string_view bytes = in_.Peek(ahead + kSyncEntrySize);
    return !format_.sync_entry.empty() && bytes.size() >= ahead + kSyncEntrySize &&
           LoadU32(&bytes[ahead]) == UINT32_MAX &&
           MarkersResemble(bytes.substr(ahead + 4, kMarkerSize), format_.header.marker);
  }

  bool AtHeader() {
    if (!in_.Peek(3).starts_with("SEQ")) return false;
    try {
      // A record of that length would have a zero where the length of the key class is.
      return !ReadHeader(Excerpt(file_, {in_.position(), in_.remaining()})).key_class.empty();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kServer) throw;
      return false;
    }
  }

  // Takes one sync entry or one unit. False if the range ends before it.
  bool Step() {
    const uint64_t position = in_.position();
    if (AtHeader()) {
      const uint64_t resume = NextSyncEntry(position + 1);
      in_.Seek(resume);
      stretch_.gaps.push_back({{position, resume - position}, std::string(Gap::kSecondHeader)});
      return true;
    }
    if (AtSyncEntry()) {
      if (position >= stop_) return false;
      if (!in_.Peek(kSyncEntrySize).starts_with(format_.sync_entry)) {
        stretch_.gaps.push_back({{position, kSyncEntrySize}, "a damaged sync marker"});
      }
      const bool doubled = AtSyncEntry(kSyncEntrySize);
      stretch_.has_doubled_sync |= doubled;
      if (doubled || !format_.IsBlock() || in_.remaining() == kSyncEntrySize) {
        in_.Skip(kSyncEntrySize);
        return true;
      }
    } else if (format_.IsBlock()) {
      FailDamaged("no sync entry where a block should start");
    }
    ReadUnit(format_, in_, unit_);
    for (size_t i = 0; i < unit_.count(); ++i) format_.key.Validate(unit_.Key(i));
    if (stretch_.keys.size() + stretch_.records.size() * sizeof(ScannedRecord) > kStretchMemory) {
      in_.Seek(position);
      return false;
    }
    AddRecords();
    return true;
  }

  void AddRecords() {
    last_value_is_damaged_ = false;
    plain_.clear();
    for (uint32_t i = 0; i < unit_.count(); ++i) {
      const std::string_view key = unit_.Key(i);
      ScannedRecord record{unit_.span, i, static_cast<uint32_t>(key.size()), stretch_.keys.size()};
      try {
        record.content_size = format_.IsBlock() ? BlockContentSize(i) : RecordContentSize();
      } catch (const DamageError&) {
        // The key is still shown, so that the loss is seen.
        record.content_size = 1;
        last_value_is_damaged_ = true;
      }
      stretch_.keys.append(key);
      stretch_.records.push_back(record);
    }
    in_.Seek(unit_.span.end());
  }

  uint64_t BlockContentSize(uint32_t index) {
    const Writable& value_class = format_.value;
    const Span value = unit_.Value(index, 0);
    if (value_class.IsByteString()) return value_class.PayloadSize(value.size);
    if (value_class.IsOpaque()) return value.size;
    if (!value_class.IsScalar()) return 0;
    if (index == 0) {
      if (unit_.value_ends.back() > unit_.count() * Writable::kHeadSize ||
          unit_.stored_values.size > kMaxKeyBytesPerUnit) {
        FailDamaged("numbers that are too long");
      }
      in_.Seek(unit_.stored_values.offset);
      DecodeValues(format_, unit_, in_.Take(unit_.stored_values.size), 0, plain_);
    }
    if (last_value_is_damaged_) FailDamaged("a damaged block");
    return ContentOf(value_class, std::string_view(plain_).substr(value.offset, value.size),
                     scratch_)
        .size();
  }

  uint64_t RecordContentSize() {
    const Writable& value_class = format_.value;
    in_.Seek(unit_.stored_values.offset);
    uint64_t size = unit_.stored_values.size;
    if (format_.codec == nullptr) {
      plain_ = in_.Peek(Writable::kHeadSize).substr(0, std::min(size, Writable::kHeadSize));
    } else if (size <= kWindow) {
      Input stored(in_.Take(size));
      size = DecodeHead(stored);
    } else {
      Input stored(file_, unit_.stored_values, 4 * kKiB);
      size = DecodeHead(stored);
    }
    if (value_class.IsScalar()) return ContentOf(value_class, plain_, scratch_).size();
    return value_class.Locate(plain_, size).size;
  }

  // Puts the start of a value in `plain_`. Returns its size if that is needed, else an upper bound.
  uint64_t DecodeHead(Input& stored) {
    const bool needs_size = format_.value.IsOpaque();
    uint64_t size = 0;
    bool is_whole = true;
    format_.codec->Stream(stored, needs_size ? kKiB : Writable::kHeadSize, [&](auto piece) {
      plain_.append(piece.substr(0, Writable::kHeadSize - plain_.size()));
      size += piece.size();
      if (size > INT32_MAX) {
        Fail(EFBIG, "the value at offset {} expands past the limit of 2 GiB", unit_.span.offset);
      }
      is_whole = needs_size || size < Writable::kHeadSize;
      return is_whole;
    });
    return is_whole ? size : INT32_MAX;
  }

  // Zeros after a record may have begun inside it. No text and no compressed stream ends like this.
  bool EndsInZeros(Span unit) {
    const bool is_text = format_.codec == nullptr && format_.value.kind() == Writable::Kind::kText;
    const uint64_t count = is_text ? 2 : 16;
    if (unit.size < count || unit.end() == end_) return false;
    in_.Seek(unit.end() - count);
    return in_.Take(count + 1).find_first_not_of('\0') == std::string_view::npos;
  }

  uint64_t NextSyncEntry(uint64_t from) {
    in_.Seek(from);
    return !format_.sync_entry.empty() && in_.Find(format_.sync_entry) ? in_.position() : end_;
  }

  void SkipDamage(uint64_t position, std::string cause) {
    uint64_t start = position;
    auto& records = stretch_.records;
    if (!records.empty() && records.back().unit.end() == position) {
      // A torn unit swallows what was written after it, so the damage shows one step late.
      const Span last = records.back().unit;
      if (last_value_is_damaged_ || EndsInZeros(last) ||
          NextSyncEntry(last.offset + 1) < position) {
        while (!records.empty() && records.back().unit == last) records.pop_back();
        start = last.offset;
      }
    }
    const uint64_t resume = NextSyncEntry(start + 1);
    in_.Seek(resume);
    auto& gaps = stretch_.gaps;
    if (!gaps.empty() && gaps.back().span.end() + kSyncEntrySize >= start) {
      gaps.back().span.size = resume - gaps.back().span.offset;
    } else {
      gaps.push_back({{start, resume - start}, std::move(cause)});
    }
  }

  const Format& format_;
  const File& file_;
  Input in_;
  const uint64_t end_;
  const uint64_t stop_;
  ScannedRange stretch_;
  Unit unit_;
  bool last_value_is_damaged_ = false;
  std::string plain_, scratch_;
};

}  // namespace

ScannedRange ScanRange(const Format& format, const File& file, Span range, uint64_t stop) {
  return StretchReader(format, file, range, stop).Read();
}

std::optional<uint64_t> FindSyncEntry(const Format& format, const File& file, uint64_t from,
                                      uint64_t limit, uint64_t file_size) {
  Input in(file, {from, file_size - from}, kWindow);
  if (format.sync_entry.empty() || !in.Find(format.sync_entry, limit)) return std::nullopt;
  return in.position();
}

std::string_view ContentOf(const Writable& value_class, std::string_view value,
                           std::string& scratch) {
  if (!value_class.IsScalar()) return value_class.Payload(value);
  return scratch = value_class.Print(value) + '\n';
}

}  // namespace seqfs
