#include "container/parts/scan.h"

#include <optional>

#include "container/base/fail.h"
#include "container/base/observer.h"
#include "container/base/pipeline.h"

namespace seqfs {
namespace {

constexpr uint64_t kSliceSize = 4 * kMiB;

struct Slice {
  size_t job;
  Span range;
  std::optional<ScannedRange> scanned;
};

ScannedRange ReadFrom(const ScanJob& job, uint64_t start, uint64_t stop) {
  try {
    return ScanRange(job.part->format(), *job.part->Open()->raw, {start, job.range.end() - start},
                     stop);
  } catch (const Error& error) {
    if (error.code() != EFBIG) throw;
    Fail(EFBIG, "{}: {}", job.part->path(), error.what());
  }
}

// Past the first slice it is a guess: the sync entry that it starts from may lie inside a value,
// and so may any error.
std::optional<ScannedRange> ReadAhead(const ScanJob& job, Span slice) {
  job.part->Open()->raw->WillRead({slice.offset, std::min(slice.size, kMiB)});
  if (slice.offset == job.range.offset) return ReadFrom(job, slice.offset, slice.end());
  try {
    const auto start = FindSyncEntry(job.part->format(), *job.part->Open()->raw, slice.offset,
                                     slice.end(), job.range.end());
    if (start) return ReadFrom(job, *start, slice.end());
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kServer) throw;
  }
  return std::nullopt;
}

}  // namespace

void ScanParts(const std::vector<ScanJob>& jobs, const TaskOptions& task,
               absl::FunctionRef<void(size_t job, const ScannedRange& scanned)> consume) {
  uint64_t total = 0;
  for (const ScanJob& job : jobs) total += job.range.size;
  Progress progress("scanning", total, task);

  uint64_t position = 0;
  Pipeline<Slice> pipeline([&](Slice slice) {
    const ScanJob& job = jobs[slice.job];
    if (slice.range.offset == job.range.offset) position = job.range.offset;
    while (position < slice.range.end()) {
      // A scanned range counts only if the one before it ended exactly at its start.
      if (!slice.scanned || slice.scanned->span.offset != position) {
        slice.scanned = ReadFrom(job, position, slice.range.end());
      }
      consume(slice.job, *slice.scanned);
      position = slice.scanned->span.end();
    }
    progress.Advance(slice.range.size);
  });
  for (size_t i = 0; i < jobs.size(); ++i) {
    const Span range = jobs[i].range;
    for (uint64_t offset = range.offset; offset < range.end(); offset += kSliceSize) {
      const Span slice{offset, std::min(kSliceSize, range.end() - offset)};
      pipeline.Submit([&jobs, i, slice] { return Slice{i, slice, ReadAhead(jobs[i], slice)}; });
    }
  }
  pipeline.Drain();
}

}  // namespace seqfs
