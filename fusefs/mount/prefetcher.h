#pragma once

#include <absl/container/flat_hash_set.h>
#include <fuse_lowlevel.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <vector>

#include "container/container.h"
#include "fusefs/mount/write_barrier.h"

namespace seqfs {

// When a reader works through a directory, puts its small files into the kernel's page cache, so
// that they cost no round trip. Thread-safe.
//
// It works while that reader waits for a reply, and gives way to all other requests: a store waits
// for any page that a READ has locked, and not even kill -9 ends that wait.
class Prefetcher {
 public:
  Prefetcher(Container& container, fuse_session* session, const std::string& mount_point);

  // Reads for a READ request, which the caller then answers.
  size_t Read(NodeId id, uint64_t offset, std::span<char> out);
  void NoteChange() { last_change_ = Clock::now(); }

 private:
  using Clock = std::chrono::steady_clock;

  struct SmallFile {
    HeldNode node;
    std::string name;
  };

  void NoteFirstRead(NodeId id);
  [[nodiscard]] bool IsAlone() const;
  // Whether `name` is among the first few files of the directory after `after`.
  bool ComesNext(NodeId directory, std::string_view after, std::string_view name);
  void StoreWindow(NodeId directory, NodeId being_read);
  void Store(const Descriptor& directory, std::span<const SmallFile> files) const;
  [[nodiscard]] std::string PathOf(NodeId directory) const;

  Container& container_;
  fuse_session* session_;
  std::optional<WriteBarrier> barrier_;  // On a writable mount.
  std::atomic<int> reads_under_way_ = 0;
  std::atomic<Clock::time_point> last_change_{};

  std::mutex mutex_;  // Guards all below.
  NodeId last_directory_ = 0;
  bool is_walking_ = false;  // The last new directory was read from its start.
  absl::flat_hash_set<NodeId> started_;
  NodeId window_directory_ = 0;
  std::string window_end_;  // The last name that was considered.
};

}  // namespace seqfs
