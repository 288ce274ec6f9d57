#include "fusefs/mount/request_loop.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>

#include <array>
#include <chrono>
#include <csignal>

#include "fusefs/mount/cores.h"
#include "fusefs/support/fail.h"

namespace seqfs {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kPollTime = 100us;
constexpr unsigned kMaxPollPause = 256;  // In requests.
constexpr int kTickMilliseconds = 2;
constexpr int kTicksBeforeSleep = 50;
constexpr size_t kMaxWorkers = 32;
constexpr int kInterruptSignal = SIGUSR1;

sigset_t EndingSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, signal);
  return signals;
}

}  // namespace

void RequestLoop::BlockSignals() {
  const sigset_t signals = EndingSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  struct sigaction interrupt{};
  interrupt.sa_handler = [](int) {};
  sigaction(kInterruptSignal, &interrupt, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
}

RequestLoop::RequestLoop(fuse_session* session, std::function<void()> on_lost)
    : session_(session),
      on_lost_(std::move(on_lost)),
      device_(fuse_session_fd(session)),
      cores_(CountDaemonCores()) {
  const sigset_t signals = EndingSignals();
  signals_ = Descriptor(signalfd(-1, &signals, SFD_CLOEXEC));
  wake_watcher_ = Descriptor(eventfd(0, EFD_CLOEXEC));
  if (!signals_ || !wake_watcher_) FailSystem("the request loop", "start");
}

bool RequestLoop::HasRequest() const {
  pollfd device{device_, POLLIN, 0};
  return poll(&device, 1, 0) > 0;
}

bool RequestLoop::PollBriefly() const {
  for (const auto deadline = Clock::now() + kPollTime; !HasRequest();) {
    if (Clock::now() > deadline) return false;
  }
  return true;
}

void RequestLoop::WakeWatcher() const { eventfd_write(wake_watcher_.get(), 1); }

void RequestLoop::Work() {
  fuse_buf request{};
  unsigned pause = 0;  // Grows while polling does not pay.
  unsigned paused = 0;
  while (!is_stopping_) {
    if (listening_.fetch_add(1) > 0) {  // One listener is enough.
      --listening_;
      --active_;
      resume_.acquire();
      continue;
    }
    if (active_ < cores_ && paused++ >= pause) {
      pause = PollBriefly() ? pause / 2 : std::min(2 * pause + 1, kMaxPollPause);
      paused = 0;
    }
    const int size = fuse_session_receive_buf(session_, &request);
    --listening_;
    if (size == -EINTR) continue;
    if (size <= 0) {
      on_lost_();
      break;
    }
    ++received_;
    if (watcher_sleeps_ && watcher_sleeps_.exchange(false)) WakeWatcher();
    fuse_session_process_buf(session_, &request);
  }
  std::free(request.mem);
  is_stopping_ = true;
  WakeWatcher();
}

void RequestLoop::AddWorker() {
  if (active_ == kMaxWorkers) return;
  if (active_++ < workers_.size()) return resume_.release();
  Worker& worker = workers_.emplace_back();
  worker.thread = std::jthread([this, &worker] {
    Work();
    worker.has_ended = true;
  });
}

void RequestLoop::Run(const std::function<void()>& before_stopping) {
  AddWorker();
  std::jthread stopper;
  uint64_t last_received = 0;
  for (int quiet_ticks = 0; !is_stopping_;) {
    watcher_sleeps_ = quiet_ticks >= kTicksBeforeSleep;
    const bool sleeps = watcher_sleeps_ && received_ == last_received;
    std::array<pollfd, 2> events{
        {{wake_watcher_.get(), POLLIN, 0}, {stopper.joinable() ? -1 : signals_.get(), POLLIN, 0}}};
    poll(events.data(), events.size(), sleeps ? -1 : kTickMilliseconds);
    eventfd_t count = 0;
    if (events[0].revents != 0) eventfd_read(wake_watcher_.get(), &count);
    if (events[1].revents != 0) {
      stopper = std::jthread([&] {
        before_stopping();
        is_stopping_ = true;
        WakeWatcher();
      });
    }
    const uint64_t received = received_;
    const bool has_moved = std::exchange(last_received, received) != received;
    quiet_ticks = has_moved || listening_ == 0 ? 0 : quiet_ticks + 1;
    // More workers than cores help only when the others are stuck.
    if (listening_ == 0 && (active_ < cores_ || !has_moved) && HasRequest()) AddWorker();
  }
  StopWorkers();
}

void RequestLoop::StopWorkers() {
  resume_.release(static_cast<ptrdiff_t>(workers_.size()));
  for (Worker& worker : workers_) {
    // Again and again, since a signal may come just before the read that it is to interrupt.
    for (; !worker.has_ended; std::this_thread::sleep_for(100us)) {
      pthread_kill(worker.thread.native_handle(), kInterruptSignal);
    }
  }
  workers_.clear();
}

}  // namespace seqfs
