#pragma once

#include <atomic>

#include "container/base/error.h"
#include "fusefs/terminal/messages.h"

namespace seqfs {

// For a command that names what it cannot do and goes on. Thread-safe.
class Failures {
 public:
  void Add(const Error& error) {
    if (Report(error) == ExitCode::kDamaged) has_damage_ = true;
    has_any_ = true;
  }

  [[nodiscard]] bool any() const { return has_any_; }
  [[nodiscard]] ExitCode exit_code() const {
    return has_damage_ ? ExitCode::kDamaged : has_any_ ? ExitCode::kFailure : ExitCode::kSuccess;
  }

 private:
  std::atomic<bool> has_any_ = false;
  std::atomic<bool> has_damage_ = false;
};

}  // namespace seqfs
