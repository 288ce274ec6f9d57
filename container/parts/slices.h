#pragma once

// Reading parts on all cores, by starting in the middle at sync entries.

#include <optional>
#include <vector>

#include "container/base/fail.h"
#include "container/base/pipeline.h"
#include "container/parts/part.h"

namespace seqfs {

struct ScanJob {
  const Part* part;
  Span range;  // Starts at a record or a sync entry, and ends with the file.
};

// Cuts the jobs into slices, reads those ahead, and consumes them in order. `Range` is a
// WalkedRange with whatever was made of its units.
template <class Range>
class SliceReader {
 public:
  enum class Turn {
    // On any thread. It is a guess: its sync entry may lie inside a value, and so may any error.
    kAhead,
    kInOrder,  // On the calling thread, where the last range has ended. It has to make progress.
  };

  virtual ~SliceReader() = default;

 protected:
  // Returns false if Consume has.
  bool ReadAll(const std::vector<ScanJob>& jobs, uint64_t slice_size, bool reads_ahead = true) {
    bool is_wanted = true;
    // With fewer, a core is idle whenever the oldest slice is the last to be done.
    const size_t width = 2 * UsableCores() + 1;
    Pipeline<Slice> pipeline([&](Slice slice) { is_wanted = is_wanted && Finish(jobs, slice); },
                             width);
    for (size_t i = 0; i < jobs.size(); ++i) {
      const Span range = jobs[i].range;
      for (uint64_t offset = range.offset; is_wanted && offset < range.end();
           offset += slice_size) {
        Slice slice{i, {offset, std::min(slice_size, range.end() - offset)}, {}};
        if (reads_ahead) {
          pipeline.Submit(
              [&, i, span = slice.span] { return Slice{i, span, Guess(jobs, i, span)}; });
        } else {
          is_wanted = Finish(jobs, slice);
        }
      }
    }
    pipeline.Drain();
    return is_wanted;
  }

  // `range` and `stop` are as for WalkUnits.
  virtual Range Read(size_t job, Span range, uint64_t stop, Turn turn) = 0;
  // Whether a range that was read ahead, and starts at the right place, can be used.
  virtual bool IsStillValid(size_t /*job*/, const Range& /*range*/) { return true; }
  // Returns false to stop.
  virtual bool Consume(size_t job, Range& range) = 0;
  virtual void NoteSliceDone(uint64_t size) = 0;

 private:
  struct Slice {
    size_t job;
    Span span;
    std::optional<Range> read;
  };

  std::optional<Range> Guess(const std::vector<ScanJob>& jobs, size_t job, Span slice) {
    const auto& [part, range] = jobs[job];
    try {
      const auto file = part->Open()->raw;
      file->WillRead({slice.offset, std::min(slice.size, kMiB)});
      const auto start =
          slice.offset == range.offset
              ? range.offset
              : FindSyncEntry(part->format(), *file, slice.offset, slice.end(), range.end());
      if (start) return Read(job, {*start, range.end() - *start}, slice.end(), Turn::kAhead);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kServer) throw;
    }
    return std::nullopt;
  }

  bool Finish(const std::vector<ScanJob>& jobs, Slice& slice) {
    const auto& [part, range] = jobs[slice.job];
    if (slice.span.offset == range.offset) position_ = range.offset;
    for (auto& read = slice.read; position_ < slice.span.end(); read.reset()) {
      try {
        if (!read || read->span.offset != position_ || !IsStillValid(slice.job, *read)) {
          read = Read(slice.job, {position_, range.end() - position_}, slice.span.end(),
                      Turn::kInOrder);
        }
      } catch (const Error& error) {
        if (error.code() != EFBIG && error.code() != EINVAL) throw;
        Fail(error.code(), "{}: {}", part->path(), error.what());
      }
      position_ = read->span.end();
      if (!Consume(slice.job, *read)) return false;
    }
    NoteSliceDone(slice.span.size);
    return true;
  }

  uint64_t position_ = 0;  // Where the last consumed range has ended.
};

}  // namespace seqfs
