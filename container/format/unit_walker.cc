#include "container/format/unit_walker.h"

#include "container/base/fail.h"

namespace seqfs {
namespace {

constexpr uint64_t kWindow = 64 * kKiB;

class UnitWalker {
 public:
  UnitWalker(const Format& format, const File& file, Span range, uint64_t stop, UnitSink& sink)
      : format_(format),
        file_(file),
        in_(file, range, kWindow),
        end_(range.end()),
        stop_(stop),
        sink_(sink) {
    walked_.span.offset = range.offset;
  }

  WalkedRange Walk() && {
    while (!in_.AtEnd()) {
      const uint64_t position = in_.position();
      try {
        if (!Step()) break;
      } catch (const DamageError& error) {
        SkipDamage(position, error.what());
      }
    }
    walked_.span.size = in_.position() - walked_.span.offset;
    return std::move(walked_);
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
      walked_.gaps.push_back({{position, resume - position}, std::string(Gap::kSecondHeader)});
      return true;
    }
    if (AtSyncEntry()) {
      if (position >= stop_) return false;
      if (!in_.Peek(kSyncEntrySize).starts_with(format_.sync_entry)) {
        walked_.gaps.push_back({{position, kSyncEntrySize}, "a damaged sync marker"});
      }
      const bool doubled = AtSyncEntry(kSyncEntrySize);
      walked_.has_doubled_sync |= doubled;
      if (doubled || !format_.IsBlock() || in_.remaining() == kSyncEntrySize) {
        in_.Skip(kSyncEntrySize);
        return true;
      }
    } else if (format_.IsBlock()) {
      FailDamaged("no sync entry where a block should start");
    }
    ReadUnit(format_, in_, unit_);
    for (size_t i = 0; i < unit_.count(); ++i) format_.key.Validate(unit_.Key(i));
    const UnitSink::Outcome outcome = sink_.Take(unit_, in_);
    if (outcome == UnitSink::Outcome::kDeclined) {
      in_.Seek(position);
      return false;
    }
    last_ = unit_.span;
    is_last_damaged_ = outcome == UnitSink::Outcome::kTakenDamaged;
    in_.Seek(last_.end());
    return true;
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
    // A torn unit swallows what was written after it, so the damage shows one step late.
    if (last_.size > 0 && last_.end() == position &&
        (is_last_damaged_ || EndsInZeros(last_) || NextSyncEntry(last_.offset + 1) < position)) {
      sink_.DropLast();
      start = std::exchange(last_, {}).offset;
    }
    const uint64_t resume = NextSyncEntry(start + 1);
    in_.Seek(resume);
    auto& gaps = walked_.gaps;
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
  UnitSink& sink_;
  WalkedRange walked_;
  Unit unit_;
  Span last_;  // Of the unit that the sink has taken last.
  bool is_last_damaged_ = false;
};

}  // namespace

std::string Gap::Describe(std::string_view path, bool is_torn) const {
  if (StartsAnotherFile()) {
    return fmt::format(
        "{}: a second header is at offset {}, as if files were joined with cat; the records after "
        "it are not shown until a repair takes them in",
        path, span.offset);
  }
  return fmt::format("{}: skipped {} {} bytes at offset {} ({})", path, span.size,
                     is_torn ? "torn" : "damaged", span.offset, cause);
}

WalkedRange WalkUnits(const Format& format, const File& file, Span range, uint64_t stop,
                      UnitSink& sink) {
  return UnitWalker(format, file, range, stop, sink).Walk();
}

std::optional<uint64_t> FindSyncEntry(const Format& format, const File& file, uint64_t from,
                                      uint64_t limit, uint64_t file_size) {
  Input in(file, {from, file_size - from}, kWindow);
  if (format.sync_entry.empty() || !in.Find(format.sync_entry, limit)) return std::nullopt;
  return in.position();
}

}  // namespace seqfs
