#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

namespace seqfs {

// Runs a job on a thread of its own when asked, and uses no CPU otherwise. A failure is
// logged, unless the run before it has failed in the same way.
class Chore {
 public:
  // The job runs `delay` after the first request that it has not served yet.
  Chore(std::chrono::milliseconds delay, std::function<void()> job);

  // Cheap enough for every request.
  void Request();
  // From now on the job runs again and again, with the delay in between.
  void Repeat();

 private:
  void Run(const std::stop_token& stop);

  const std::chrono::milliseconds delay_;
  const std::function<void()> job_;
  std::atomic<bool> is_requested_ = false;
  std::atomic<bool> repeats_ = false;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::jthread thread_;
};

}  // namespace seqfs
