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

Progress::~Progress() { Report(total_); }

void Progress::Advance(uint64_t amount) {
  options_.FailIfCancelled();
  done_ += amount;
  if (done_ < total_) Report(done_);
}

void Progress::Report(uint64_t done) const {
  const ProgressReporter& report = options_.progress ? options_.progress : Current().progress;
  if (report) report(task_, done, total_);
}

}  // namespace seqfs
