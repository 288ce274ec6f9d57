#pragma once

#include <absl/container/flat_hash_set.h>
#include <fuse_lowlevel.h>

#include <mutex>
#include <string>

#include "container/container.h"

namespace seqfs {

// When a reader works through a directory, puts its small files into the kernel's page cache, so
// that they cost no round trip. Thread-safe.
//
// Only for read-only mounts. The kernel copies a write into the page cache before it tells the
// daemon, and without OPEN nothing announces one, so a store could overwrite it unseen.
class Prefetcher {
 public:
  Prefetcher(Container& container, fuse_session* session)
      : container_(container), session_(session) {}

  // Call it before the reply to a file's first READ. The reader then cannot lock the pages of the
  // next file, which would stall the store.
  void NoteRead(NodeId id);

 private:
  bool FollowsWindow(NodeId directory, std::string_view name);
  void StoreWindow(NodeId directory, NodeId being_read);

  Container& container_;
  fuse_session* session_;
  std::mutex mutex_;  // Guards all below.
  NodeId last_directory_ = 0;
  absl::flat_hash_set<NodeId> started_;
  NodeId window_directory_ = 0;
  std::string window_end_;  // The last name that was considered.
  std::string content_;
};

}  // namespace seqfs
