#pragma once

// Ways to watch a mount while it is under load.

#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <string>
#include <vector>

namespace seqfs::bench {

// The largest value that any thread has noted.
class Peak {
 public:
  void Note(double value);
  // Returns the peak so far, and starts again from 0.
  double Take() { return value_.exchange(0); }

 private:
  std::atomic<double> value_ = 0;
};

// Calls an action over and over on a thread of its own, with a pause after each call. It does not
// catch up after a slow call.
class Repeater {
 public:
  Repeater(std::chrono::milliseconds pause, std::function<void()> action);
  Repeater(const Repeater&) = delete;
  Repeater& operator=(const Repeater&) = delete;
  ~Repeater() { stopping_ = true; }

  // Whether the action has thrown, which ends the calls.
  [[nodiscard]] bool HasFailed() const;
  // Waits for the call under way, and throws what the action threw. Call it at most once.
  void Stop();

 private:
  std::atomic<bool> stopping_ = false;
  std::future<void> calls_;  // Its destructor waits for the thread.
};

// Allocated blocks, in bytes.
struct DiskUse {
  uint64_t journals = 0;
  uint64_t others = 0;
};

// Counts all below `folder`, and the files without a name that the daemons hold open: those take
// disk space too, be they temporary files or parts that have been removed.
DiskUse MeasureDisk(const std::string& folder, const std::vector<pid_t>& daemons = {});

size_t CountDescriptors(pid_t process);
// In bytes.
uint64_t ResidentMemory(pid_t process);

}  // namespace seqfs::bench
