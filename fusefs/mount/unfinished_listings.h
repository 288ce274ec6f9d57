#pragma once

#include <absl/container/flat_hash_map.h>

#include <mutex>

#include "container/node.h"

namespace seqfs {

// The kernel caches a listing as far as it has been read. It checks only a complete one for
// staleness, and only at a listing's start. So when a directory changes under half a listing, one
// reader can complete the old half with new names while another goes on reading from it.
//
// This finds the few directories where that can happen, so that all others cost no notice to the
// kernel. Thread-safe. The kernel never lists a directory while it is being changed.
class UnfinishedListings {
 public:
  // Whether the kernel has to drop its cache of the directory before a new listing starts.
  bool IsStale(NodeId directory) {
    const std::lock_guard lock(mutex_);
    const auto found = has_changed_.find(directory);
    return found != has_changed_.end() && found->second;
  }

  // The kernel has nothing stale of the directory, and a listing is under way.
  void NoteStart(NodeId directory) {
    const std::lock_guard lock(mutex_);
    has_changed_[directory] = false;
  }

  void NoteEnd(NodeId directory) {
    const std::lock_guard lock(mutex_);
    const auto found = has_changed_.find(directory);
    if (found != has_changed_.end() && !found->second) has_changed_.erase(found);
  }

  void NoteChange(NodeId directory) {
    const std::lock_guard lock(mutex_);
    const auto found = has_changed_.find(directory);
    if (found != has_changed_.end()) found->second = true;
  }

 private:
  std::mutex mutex_;  // Guards the map, which has the directories with an unfinished listing.
  absl::flat_hash_map<NodeId, bool> has_changed_;
};

}  // namespace seqfs
