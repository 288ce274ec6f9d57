#pragma once

#include <fuse_lowlevel.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "container/container.h"

namespace seqfs {

// Runs a job on a thread of its own when asked, and uses no CPU otherwise.
class Chore {
 public:
  // The job runs `delay` after the first request that it has not served yet.
  Chore(std::chrono::milliseconds delay, std::function<void()> job);

  // Cheap enough for every request.
  void Request();

 private:
  void Run(const std::stop_token& stop);

  const std::chrono::milliseconds delay_;
  const std::function<void()> job_;
  std::atomic<bool> is_requested_ = false;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::jthread thread_;
};

// What a mount does between requests: it syncs and folds the journal, and keeps the kernel's caches
// true when names have been rebuilt.
class Housekeeper {
 public:
  Housekeeper(Container& container, fuse_session* session);

  void NoteChange();
  void NoteLookups();
  // Returns once no notice to the kernel is under way; none follows. The kernel may make a notice
  // wait for a request, so requests must still be served.
  void StopNotices();

 private:
  void RefreshKernelCache();

  Container& container_;
  fuse_session* session_;
  std::atomic<bool> is_stopping_ = false;
  std::mutex notice_mutex_;
  std::atomic<uint64_t> rebuilds_seen_;
  Chore sync_;
  Chore fold_;
  Chore kernel_cache_;
};

}  // namespace seqfs
