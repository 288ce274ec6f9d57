#include "fusefs/mount/chore.h"

#include <utility>

#include "container/base/observer.h"

namespace seqfs {

Chore::Chore(std::chrono::milliseconds delay, std::function<void()> job)
    : delay_(delay),
      job_(std::move(job)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void Chore::Request() {
  if (is_requested_ || is_requested_.exchange(true)) return;
  const std::lock_guard lock(mutex_);
  wake_.notify_one();
}

void Chore::Repeat() {
  repeats_ = true;
  Request();
}

void Chore::Run(const std::stop_token& stop) {
  std::string last_failure;
  while (true) {
    {
      std::unique_lock lock(mutex_);
      wake_.wait(lock, stop, [this] { return is_requested_.load(); });
      wake_.wait_for(lock, stop, delay_, [] { return false; });
    }
    if (stop.stop_requested()) return;
    is_requested_ = repeats_.load();
    try {
      job_();
      last_failure.clear();
    } catch (const std::exception& error) {
      if (std::exchange(last_failure, error.what()) != error.what()) Log(error.what());
    }
  }
}

}  // namespace seqfs
