#include "fusefs/terminal/messages.h"

#include <fmt/format.h>
#include <syslog.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <mutex>
#include <new>
#include <optional>
#include <set>
#include <utility>

#include "container/base/error.h"
#include "container/base/observer.h"
#include "container/base/text.h"
#include "fusefs/terminal/sizes.h"

namespace seqfs {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Stderr, whose last line may be a progress line. Thread-safe.
class Console {
 public:
  void Say(std::string_view message) {
    const std::lock_guard lock(mutex_);
    if (said_ && !said_->emplace(message).second) return;
    Print(fmt::format("seqfs: {}\n", EscapeUnprintable(message)));
  }

  void StopRepeating() {
    const std::lock_guard lock(mutex_);
    said_.emplace();
  }

  void Show(std::string_view task, uint64_t done, uint64_t total) {
    const std::lock_guard lock(mutex_);
    const auto now = Clock::now();
    if (done >= total) {
      if (task == task_) task_.clear();
      return Print({});
    }
    // The outermost task keeps the line, and a short one never shows.
    if (task_.empty()) {
      task_ = task;
      start_ = now;
      next_update_ = now + 300ms;
    }
    if (task != task_ || now < next_update_) return;
    next_update_ = now + 100ms;
    const double seconds = std::chrono::duration<double>(now - start_).count();
    const double rate = static_cast<double>(done + 1) / seconds;
    std::string line = fmt::format("{}: {}, {}/s", task, FormatSize(done),
                                   FormatSize(static_cast<uint64_t>(rate)));
    if (total != kUnknownTotal) {
      const auto left = static_cast<uint64_t>(static_cast<double>(total - done) / rate) + 1;
      line += fmt::format(", {}%, {}:{:02} left", 100 * done / total, left / 60, left % 60);
    }
    Print(line);
    shows_progress_ = true;
  }

 private:
  void Print(const std::string& text) {
    if (std::exchange(shows_progress_, false)) std::fputs("\r\x1b[K", stderr);
    std::fputs(text.c_str(), stderr);
  }

  std::mutex mutex_;
  std::optional<std::set<std::string>> said_;
  std::string task_;
  Clock::time_point start_;
  Clock::time_point next_update_;
  bool shows_progress_ = false;
};

Console console;

}  // namespace

void SayEachMessageOnce() { console.StopRepeating(); }

ProgressReporter TerminalProgress() {
  if (isatty(STDERR_FILENO) == 0) return {};
  return
      [](std::string_view task, uint64_t done, uint64_t total) { console.Show(task, done, total); };
}

void ReportToStderr() {
  SetObserver({[](std::string_view message) { console.Say(message); }, TerminalProgress()});
}

void ReportToSyslog() {
  openlog("seqfs", LOG_PID, LOG_DAEMON);
  SetObserver({[](auto message) { syslog(LOG_WARNING, "%s", EscapeUnprintable(message).c_str()); },
               nullptr});
}

ExitCode Report(const std::exception& failure) {
  Log(dynamic_cast<const std::bad_alloc*>(&failure) != nullptr ? "out of memory" : failure.what());
  const auto* error = dynamic_cast<const Error*>(&failure);
  const ErrorKind kind = error != nullptr ? error->kind() : ErrorKind::kOther;
  if (kind == ErrorKind::kDamage) return ExitCode::kDamaged;
  return kind == ErrorKind::kBusy ? ExitCode::kBusy : ExitCode::kFailure;
}

}  // namespace seqfs
