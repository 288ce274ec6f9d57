#include "container/parts/scan.h"

#include "container/base/observer.h"

namespace seqfs {
namespace {

using RangeConsumer = absl::FunctionRef<void(size_t job, const ScannedRange& scanned)>;

class KeyScanner final : SliceReader<ScannedRange> {
 public:
  KeyScanner(const std::vector<ScanJob>& jobs, Progress& progress, RangeConsumer consume)
      : jobs_(jobs), progress_(progress), consume_(consume) {}

  void Run() { ReadAll(jobs_, 4 * kMiB); }

 private:
  ScannedRange Read(size_t job, Span range, uint64_t stop, Turn /*turn*/) override {
    const Part& part = *jobs_[job].part;
    return ScanRange(part.format(), *part.Open()->raw, range, stop);
  }

  bool Consume(size_t job, ScannedRange& range) override {
    consume_(job, range);
    return true;
  }

  void NoteSliceDone(uint64_t size) override { progress_.Advance(size); }

  const std::vector<ScanJob>& jobs_;
  Progress& progress_;
  RangeConsumer consume_;
};

}  // namespace

void ScanParts(const std::vector<ScanJob>& jobs, const TaskOptions& task, RangeConsumer consume) {
  uint64_t total = 0;
  for (const ScanJob& job : jobs) total += job.range.size;
  Progress progress("scanning", total, task);
  KeyScanner(jobs, progress, consume).Run();
}

}  // namespace seqfs
