#include "fusefs/mount/kernel_cache.h"

#include <thread>

#include "fusefs/support/memory.h"

namespace seqfs {
namespace {

using namespace std::chrono_literals;

// A reply from before a refresh may reach the kernel's caches after the notice that they are stale.
// So the notice is sent once more, after this time.
constexpr auto kLateReplyTime = 200ms;

}  // namespace

KernelCache::KernelCache(Container& container, fuse_session* session, UnfinishedListings& listings,
                         std::optional<std::chrono::milliseconds> period)
    : container_(container),
      session_(session),
      listings_(listings),
      rebuilds_seen_(container.Rebuilds()),
      after_refresh_(kLateReplyTime, [this] { DropOnceMore(); }),
      after_rebuild_(0ms, [this] { DropAfterRebuild(); }) {
  container.FollowChanges([this](const NodeChanges& changes) { NoteChanges(changes); });
  if (period) periodic_refresh_.emplace(*period, [this] { container_.Refresh(); }).Repeat();
}

KernelCache::~KernelCache() { container_.FollowChanges({}); }

void KernelCache::DropAttributes(NodeId id) {
  fuse_lowlevel_notify_inval_inode(session_, id, -1, 0);
}

// None of this can wait, since the kernel holds no page of a directory while it waits for a
// listing.
void KernelCache::DropAllButLinks(const NodeChanges& changes) {
  for (const auto* nodes :
       {&changes.stale, &changes.stale_symlinks, &changes.with_other_attributes}) {
    for (const NodeId id : *nodes) DropAttributes(id);
  }
  for (const NodeId id : changes.directories) {
    listings_.NoteChange(id);
    fuse_lowlevel_notify_inval_inode(session_, id, 0, 0);
  }
}

// The kernel follows a link without asking for its attributes, so the target itself has to go.
void KernelCache::DropLinks(const std::vector<NodeChanges>& all) {
  const std::lock_guard lock(notice_mutex_);
  for (const NodeChanges& changes : all) {
    for (const NodeId id : changes.stale_symlinks) {
      if (!is_stopping_) fuse_lowlevel_notify_inval_inode(session_, id, 0, 0);
    }
  }
}

void KernelCache::NoteChanges(const NodeChanges& changes) {
  constexpr auto kKernelTick = 20ms;
  absences_stale_until_ = last_absence_.load() + kAbsenceTime + kKernelTick;
  DropAllButLinks(changes);
  const std::lock_guard lock(pending_mutex_);
  pending_.push_back(changes);
  after_refresh_.Request();
}

void KernelCache::DropOnceMore() {
  std::unique_lock lock(pending_mutex_);
  const std::vector<NodeChanges> all = pending_;
  lock.unlock();
  DropLinks(all);
  for (const NodeChanges& changes : all) DropAllButLinks(changes);
  ReturnFreeMemory();
  lock.lock();
  pending_.erase(pending_.begin(), pending_.begin() + std::ssize(all));
}

void KernelCache::Refresh() {
  container_.Refresh();
  std::unique_lock lock(pending_mutex_);
  const std::vector<NodeChanges> all = pending_;
  lock.unlock();
  DropLinks(all);
  std::this_thread::sleep_until(absences_stale_until_.load());
}

void KernelCache::NoteLookups() {
  if (container_.Rebuilds() != rebuilds_seen_) after_rebuild_.Request();
}

void KernelCache::StopNotices() {
  is_stopping_ = true;
  const std::lock_guard lock(notice_mutex_);
}

void KernelCache::DropAfterRebuild() {
  const std::lock_guard lock(notice_mutex_);
  rebuilds_seen_ = container_.Rebuilds();
  const NodeId limit = container_.NodeLimit();
  for (NodeId id = kRootNode; id < limit && !is_stopping_; ++id) {
    const auto name = container_.NameOfNode(id);
    const bool is_directory = id == kRootNode || (name && name->is_directory);
    fuse_lowlevel_notify_inval_inode(session_, id, is_directory ? 0 : -1, 0);
  }
}

}  // namespace seqfs
