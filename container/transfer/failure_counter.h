#pragma once

#include <cstdint>
#include <mutex>
#include <utility>

#include "container/base/error.h"
#include "container/base/observer.h"

namespace seqfs {

// Counts the failures that a call goes on after, and passes them to the caller's handler one at a
// time. Thread-safe.
class FailureCounter {
 public:
  explicit FailureCounter(FailureHandler handler) : handler_(std::move(handler)) {}

  void Add(const Error& error) {
    const std::lock_guard lock(mutex_);
    ++count_;
    handler_ ? handler_(error) : Log(error.what());
  }

  [[nodiscard]] uint64_t count() const {
    const std::lock_guard lock(mutex_);
    return count_;
  }

 private:
  const FailureHandler handler_;
  mutable std::mutex mutex_;  // Guards the count, and is held while the handler runs.
  uint64_t count_ = 0;
};

}  // namespace seqfs
