#include "container/base/observer.h"

#include <utility>

namespace seqfs {
namespace {

Observer& Current() {
  static Observer observer;
  return observer;
}

}  // namespace

void SetObserver(Observer observer) { Current() = std::move(observer); }

void Log(std::string_view message) {
  if (Current().log) Current().log(message);
}

Progress::~Progress() {
  if (Current().progress) Current().progress(task_, total_, total_);
}

void Progress::Advance(uint64_t amount) {
  done_ += amount;
  if (Current().progress && done_ < total_) Current().progress(task_, done_, total_);
}

}  // namespace seqfs
