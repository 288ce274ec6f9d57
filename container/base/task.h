#pragma once

// How a caller follows a long call, and stops it.

#include <atomic>
#include <cstdint>
#include <functional>
#include <string_view>

#include "container/base/descriptor.h"

namespace seqfs {

// A task has ended when `done` reaches `total`. It is called from any thread.
using ProgressReporter = std::function<void(std::string_view task, uint64_t done, uint64_t total)>;

constexpr uint64_t kUnknownTotal = UINT64_MAX;

// A request to stop, which calls that were given it notice at their next step. Thread-safe.
class Cancellation {
 public:
  Cancellation();

  // A signal handler may call this.
  void Cancel() noexcept;
  [[nodiscard]] bool IsCancelled() const { return is_cancelled_; }
  // It becomes readable with the request, so that poll can wait for this and for input at once.
  [[nodiscard]] int descriptor() const { return event_.get(); }

 private:
  std::atomic<bool> is_cancelled_ = false;
  Descriptor event_;
};

struct TaskOptions {
  // Throws an Error of the kind kCancelled if the caller has asked to stop.
  void FailIfCancelled() const;

  ProgressReporter progress{};  // If it is empty, progress goes to the process's Observer.
  const Cancellation* cancellation = nullptr;  // It has to outlive the call or the Container.
};

}  // namespace seqfs
