#pragma once

#include <sched.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <future>
#include <utility>

namespace seqfs {

// The cores that this process may run on.
inline size_t UsableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

// Also the width for jobs that mostly wait for a server.
constexpr size_t kMaxWidth = 16;

// Runs jobs on all cores, and hands their results to `consume` in the order of submission on the
// submitting thread. A job's exception is rethrown there. Only a few results exist at a time.
// Declare it after all that its jobs refer to: the destructor waits for them.
template <class Result>
class Pipeline {
 public:
  explicit Pipeline(std::function<void(Result)> consume, size_t width = UsableCores() + 1)
      : consume_(std::move(consume)), width_(std::min(width, kMaxWidth)) {}

  template <class Job>
  void Submit(Job job) {
    if (running_.size() >= width_) ConsumeOldest();
    running_.push_back(std::async(std::launch::async, std::move(job)));
  }

  void Drain() {
    while (!running_.empty()) ConsumeOldest();
  }

 private:
  void ConsumeOldest() {
    std::future<Result> oldest = std::move(running_.front());
    running_.pop_front();
    consume_(oldest.get());
  }

  std::function<void(Result)> consume_;
  const size_t width_;
  std::deque<std::future<Result>> running_;
};

}  // namespace seqfs
