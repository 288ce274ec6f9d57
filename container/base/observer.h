#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>

#include "container/base/task.h"

namespace seqfs {

// Receives what the library has to say besides results. Called from any thread. Messages may hold
// keys, which are untrusted bytes.
struct Observer {
  std::function<void(std::string_view message)> log;
  ProgressReporter progress;  // For the calls whose TaskOptions have no reporter of their own.
};

// Process-wide; set it before opening a container. By default nothing is reported.
void SetObserver(Observer observer);

void Log(std::string_view message);

// Reports one task's progress, and its end when destroyed. One thread at a time.
class Progress {
 public:
  Progress(std::string_view task, uint64_t total, TaskOptions options = {})
      : task_(task), total_(total), options_(std::move(options)) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // Throws if the task has been cancelled.
  void Advance(uint64_t amount);
  void SetTotal(uint64_t total) { total_ = total; }

 private:
  void Report(uint64_t done) const;

  std::string_view task_;
  uint64_t total_;
  TaskOptions options_;
  uint64_t done_ = 0;
};

}  // namespace seqfs
