#pragma once

#include <functional>

namespace seqfs {

// While it lives, lets this thread's waits for a server end early: they ask `is_abandoned` now and
// then, and fail once nobody wants the result.
class AbandonmentCheck {
 public:
  explicit AbandonmentCheck(std::function<bool()> is_abandoned);
  AbandonmentCheck(const AbandonmentCheck&) = delete;
  AbandonmentCheck& operator=(const AbandonmentCheck&) = delete;
  ~AbandonmentCheck();

  // False on a thread without a check.
  static bool IsAbandoned();

 private:
  std::function<bool()> is_abandoned_;
  const AbandonmentCheck* outer_;
};

}  // namespace seqfs
