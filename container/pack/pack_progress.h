#pragma once

#include <atomic>
#include <string>
#include <thread>
#include <vector>

#include "container/base/observer.h"

namespace seqfs {

// Counts the bytes read from the sources. If the caller has a reporter to show the time left,
// another thread finds their total meanwhile.
class PackProgress {
 public:
  // `task` has to outlive it.
  PackProgress(const std::vector<std::string>& sources, const TaskOptions& task);

  // Throws if the task has been cancelled.
  void Advance(uint64_t bytes);

  [[nodiscard]] const TaskOptions& task() const { return task_; }

 private:
  const TaskOptions& task_;
  Progress progress_{"packing", kUnknownTotal, task_};
  std::atomic<uint64_t> total_ = kUnknownTotal;
  std::jthread measuring_;
};

}  // namespace seqfs
