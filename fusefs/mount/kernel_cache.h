#pragma once

#include <fuse_lowlevel.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <vector>

#include "container/container.h"
#include "fusefs/mount/chore.h"
#include "fusefs/mount/unfinished_listings.h"

namespace seqfs {

// Keeps the kernel's caches true when files change behind them, by a refresh or a rebuild of the
// names. Thread-safe.
//
// The kernel is never told to drop a name or a file's pages. It would wait for the requests that
// hold their locks, and not even kill -9 ends that wait. It is told to drop attributes instead. It
// needs those to open a file, gets ESTALE for a stale node, and then looks the name up again.
class KernelCache {
 public:
  // For how long the kernel may remember that a name is not there. It is short, since nothing can
  // take that back.
  static constexpr std::chrono::seconds kAbsenceTime{1};

  // With a `period`, the container is refreshed that often.
  KernelCache(Container& container, fuse_session* session, UnfinishedListings& listings,
              std::optional<std::chrono::milliseconds> period);
  KernelCache(const KernelCache&) = delete;
  KernelCache& operator=(const KernelCache&) = delete;
  ~KernelCache();

  // Returns once the kernel shows the newest state.
  void Refresh();
  void NoteLookups();
  void NoteAbsence() { last_absence_ = Clock::now(); }
  // Returns once no notice that may wait is under way; none follows. The kernel may make a notice
  // wait for a request, so requests must still be served.
  void StopNotices();

 private:
  using Clock = std::chrono::steady_clock;

  void NoteChanges(const NodeChanges& changes);
  void DropAttributes(NodeId id);
  void DropAllButLinks(const NodeChanges& changes);
  void DropLinks(const std::vector<NodeChanges>& all);
  void DropOnceMore();
  void DropAfterRebuild();

  Container& container_;
  fuse_session* session_;
  UnfinishedListings& listings_;
  std::atomic<bool> is_stopping_ = false;
  std::atomic<uint64_t> rebuilds_seen_;
  std::atomic<Clock::time_point> last_absence_{};
  std::atomic<Clock::time_point> absences_stale_until_{};
  std::mutex notice_mutex_;  // Held for notices that may wait.

  std::mutex pending_mutex_;
  std::vector<NodeChanges> pending_;

  Chore after_refresh_;
  Chore after_rebuild_;
  std::optional<Chore> periodic_refresh_;
};

}  // namespace seqfs
