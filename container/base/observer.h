#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace seqfs {

// Receives what the library has to say besides results. Called from any thread. Messages may hold
// keys, which are untrusted bytes.
struct Observer {
  std::function<void(std::string_view message)> log;
  // A task has ended when `done` reaches `total`.
  std::function<void(std::string_view task, uint64_t done, uint64_t total)> progress;
};

// Process-wide; set it before opening a container. By default nothing is reported.
void SetObserver(Observer observer);

void Log(std::string_view message);

constexpr uint64_t kUnknownTotal = UINT64_MAX;

// Reports one task's progress, and its end when destroyed. One thread at a time.
class Progress {
 public:
  Progress(std::string_view task, uint64_t total) : task_(task), total_(total) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void Advance(uint64_t amount);
  void SetTotal(uint64_t total) { total_ = total; }

 private:
  std::string_view task_;
  uint64_t total_;
  uint64_t done_ = 0;
};

}  // namespace seqfs
