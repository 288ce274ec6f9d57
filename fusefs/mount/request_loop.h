#pragma once

#include <fuse_lowlevel.h>

#include <atomic>
#include <functional>
#include <list>
#include <semaphore>
#include <thread>

#include "container/base/descriptor.h"

namespace seqfs {

// Serves a session's requests on as few threads as keep up with them.
//
// Waking a thread on another core costs several times as much as a small request. So one worker
// serves request after request and, while there is a core to spare, polls briefly before it sleeps.
// The calling thread watches, and adds a worker when requests have to wait.
class RequestLoop {
 public:
  // Before any thread is started: makes the signals that end a mount wait for Run.
  static void BlockSignals();

  // `on_lost` runs at once, on each thread that learns that the mount is gone.
  explicit RequestLoop(fuse_session* session, std::function<void()> on_lost = [] {});

  // Returns when the mount is gone, or after such a signal. `before_stopping` runs on another
  // thread while requests are still served.
  void Run(const std::function<void()>& before_stopping);

 private:
  struct Worker {
    std::atomic<bool> has_ended = false;
    std::jthread thread;
  };

  void AddWorker();
  void Work();
  bool PollBriefly() const;
  [[nodiscard]] bool HasRequest() const;
  void WakeWatcher() const;
  void StopWorkers();

  fuse_session* session_;
  const std::function<void()> on_lost_;
  const int device_;
  const size_t cores_;
  Descriptor signals_;
  Descriptor wake_watcher_;
  std::list<Worker> workers_;
  std::counting_semaphore<> resume_{0};
  std::atomic<size_t> active_ = 0;     // Workers that are not parked.
  std::atomic<size_t> listening_ = 0;  // Those that wait for a request.
  std::atomic<uint64_t> received_ = 0;
  std::atomic<bool> watcher_sleeps_ = false;
  std::atomic<bool> is_stopping_ = false;
};

}  // namespace seqfs
