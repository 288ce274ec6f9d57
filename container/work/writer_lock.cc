#include "container/work/writer_lock.h"

#include <absl/cleanup/cleanup.h>
#include <absl/functional/function_ref.h>

#include <chrono>
#include <climits>
#include <thread>

#include "container/base/fail.h"
#include "container/base/observer.h"
#include "container/base/path.h"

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
    if (WriterOf(layout) == WriterActivity::kFinishing) {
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

WriterActivity WriterOf(const Layout& layout) {
  return layout.storage->WriterOf(layout.Hidden(kLockName), layout.path);
}

bool AwaitWriter(const Layout& layout) {
  return Await(layout, [&] { return WriterOf(layout) == WriterActivity::kNone; });
}

std::string NoteOfWriter(const Layout& layout) {
  try {
    const std::string note = layout.storage->Open(layout.Hidden(kLockName))->Head(PATH_MAX + 1);
    return note.ends_with('\n') ? note.substr(0, note.size() - 1) : std::string();
  } catch (const Error&) {
    return {};
  }
}

ContainerLock::ContainerLock(Layout layout, std::string_view note) : layout_(std::move(layout)) {
  absl::Cleanup leave_nothing = [&] { layout_.storage->RemoveIfEmpty(layout_.Hidden()); };
  if (!Await(layout_, [&] { return TryLock(note); })) {
    const std::string holder = NoteOfWriter(layout_);
    Fail(EBUSY, "{}: {} is writing to it; let that end first, or to only read it mount with -o ro",
         layout_.path, holder.empty() ? "another mount or command" : "the mount at " + holder);
  }
  std::move(leave_nothing).Cancel();
}

ContainerLock::~ContainerLock() {
  try {
    if (!IsInPlace()) return;
    lock_.reset();
    layout_.storage->RemoveIfEmpty(layout_.Hidden());
  } catch (const Error&) {  // An empty hidden folder is in nobody's way.
  }
}

bool ContainerLock::TryLock(std::string_view note) {
  if (WriterOf(layout_) != WriterActivity::kNone) return false;
  try {
    if (!layout_.storage->Stat(layout_.Hidden())) {
      layout_.storage->MakeDirectory(layout_.Hidden(), layout_.DirectoryOwner());
    }
  } catch (const Error& error) {
    // Another writer has made it, and may have removed it again.
    if (error.code() != EEXIST && (error.code() != ENOENT || !layout_.storage->Stat(layout_.path)))
      throw;
  }
  lock_ = layout_.storage->TryLock(layout_.Hidden(kLockName), layout_.FileOwner(), note);
  return lock_ != nullptr;
}

bool ContainerLock::IsInPlace() const {
  const uint64_t inode = lock_->file().InodeNumber();
  return inode == 0 ||
         layout_.storage->Stat(layout_.Hidden(kLockName)).value_or(Attributes{}).inode == inode;
}

std::optional<std::string> ContainerLock::CurrentFolder() const {
  const auto path = lock_->file().CurrentPath();
  return path ? std::optional<std::string>(DirectoryOf(*path)) : std::nullopt;
}

}  // namespace seqfs
