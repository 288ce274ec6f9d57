#include "container/session/writer_lock.h"

#include <absl/functional/function_ref.h>

#include <chrono>
#include <thread>

#include "container/base/fail.h"
#include "container/base/observer.h"

namespace seqfs {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kGrace = 1s;

bool Await(const Layout& layout, absl::FunctionRef<bool()> is_free) {
  const auto start = Clock::now();
  auto deadline = start + kGrace;
  bool has_told = false;
  for (auto pause = 100us; !is_free(); pause = std::min<decltype(pause)>(pause * 3 / 2, 20ms)) {
    const auto now = Clock::now();
    if (layout.storage->WriterOf(layout.path) == Writer::kFinishing) {
      deadline = now + kGrace;
      if (now > start + 2 * kGrace && !std::exchange(has_told, true)) {
        Log(layout.path + ": waiting for the commit of its last mount");
      }
    }
    if (now > deadline) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

}  // namespace

bool AwaitWriter(const Layout& layout) {
  return Await(layout, [&] { return layout.storage->WriterOf(layout.path) == Writer::kNone; });
}

std::unique_ptr<WriterLock> LockForWriting(const Layout& layout) {
  std::unique_ptr<WriterLock> lock;
  if (!Await(layout, [&] { return (lock = layout.storage->TryLock(layout.path)) != nullptr; })) {
    Fail(EBUSY,
         "{}: another mount or command is writing to it; let that end first, or to only read it "
         "mount with -o ro",
         layout.path);
  }
  return lock;
}

}  // namespace seqfs
