#include "fusefs/mount/housekeeper.h"

#include "container/base/observer.h"

namespace seqfs {
namespace {

using namespace std::chrono_literals;

// sync(2) never reaches a FUSE daemon.
constexpr auto kSyncDelay = 5s;

}  // namespace

Chore::Chore(std::chrono::milliseconds delay, std::function<void()> job)
    : delay_(delay),
      job_(std::move(job)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void Chore::Request() {
  if (is_requested_ || is_requested_.exchange(true)) return;
  const std::lock_guard lock(mutex_);
  wake_.notify_one();
}

void Chore::Run(const std::stop_token& stop) {
  while (true) {
    {
      std::unique_lock lock(mutex_);
      wake_.wait(lock, stop, [this] { return is_requested_.load(); });
      wake_.wait_for(lock, stop, delay_, [] { return false; });
    }
    if (stop.stop_requested()) return;
    is_requested_ = false;
    try {
      job_();
    } catch (const std::exception& error) {
      Log(error.what());
    }
  }
}

Housekeeper::Housekeeper(Container& container, fuse_session* session)
    : container_(container),
      session_(session),
      rebuilds_seen_(container.Rebuilds()),
      sync_(kSyncDelay, [this] { container_.Sync(); }),
      fold_(0ms,
            [this] {
              if (container_.WantsFold()) container_.Fold();
            }),
      kernel_cache_(0ms, [this] { RefreshKernelCache(); }) {}

void Housekeeper::NoteChange() {
  sync_.Request();
  if (container_.WantsFold()) fold_.Request();
}

void Housekeeper::NoteLookups() {
  if (container_.Rebuilds() != rebuilds_seen_) kernel_cache_.Request();
}

void Housekeeper::StopNotices() {
  is_stopping_ = true;
  const std::lock_guard lock(notice_mutex_);
}

void Housekeeper::RefreshKernelCache() {
  const std::lock_guard lock(notice_mutex_);
  rebuilds_seen_ = container_.Rebuilds();
  const NodeId limit = container_.NodeLimit();
  for (NodeId id = kRootNode; id < limit && !is_stopping_; ++id) {
    // Of a file only the attributes: waiting for one of its pages could outlast even kill -9.
    const auto name = container_.NameOfNode(id);
    const bool is_directory = id == kRootNode || (name && name->is_directory);
    fuse_lowlevel_notify_inval_inode(session_, id, is_directory ? 0 : -1, 0);
  }
}

}  // namespace seqfs
