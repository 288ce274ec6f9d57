#pragma once

#include <fuse_lowlevel.h>

#include <atomic>
#include <optional>

#include "container/container.h"
#include "fusefs/mount/control.h"
#include "fusefs/mount/housekeeper.h"
#include "fusefs/mount/kernel_cache.h"
#include "fusefs/mount/listing_offsets.h"
#include "fusefs/mount/mount_options.h"
#include "fusefs/mount/prefetcher.h"
#include "fusefs/mount/unfinished_listings.h"

namespace seqfs {

// Translates the kernel's requests into calls on a Container. Thread-safe.
//
// Small files cost round trips, not bytes. So there is no OPEN, FLUSH, RELEASE or GETXATTR, and
// since every change comes through this mount or a refresh, the kernel may cache all that it is
// told. Only a mount option that relies on OPEN or OPENDIR brings those back.
class Filesystem {
 public:
  Filesystem(Container& container, MountOptions options);

  // They expect this object as the session's user data.
  static fuse_lowlevel_ops Operations();

  // Before the first request, and after the last.
  void Start(fuse_session* session, const std::string& mount_point);
  void Stop();
  KernelCache& kernel_cache() { return *kernel_cache_; }

  [[nodiscard]] Control at_exit() const { return at_exit_; }

 private:
  [[nodiscard]] struct stat StatusOf(const Attributes& attributes) const;
  [[nodiscard]] fuse_entry_param EntryOf(const Node& node) const;
  void NoteChange();
  void StartListing(NodeId directory);
  void ReplyEntry(fuse_req_t request, const Node& node);
  void ReplyAttributes(fuse_req_t request, NodeId id, const Attributes& attributes) const;
  void Create(fuse_req_t request, NodeId parent, const char* name, NewFile file);
  // Returns the answer.
  std::string Obey(Control control);
  void ReplyRemoved(fuse_req_t request, NodeId parent, const char* name);

  void Lookup(fuse_req_t request, NodeId parent, const char* name);
  void Forget(fuse_req_t request, NodeId id, uint64_t count);
  void GetAttributes(fuse_req_t request, NodeId id, fuse_file_info* file);
  void SetAttributes(fuse_req_t request, NodeId id, struct stat* wanted, int fields,
                     fuse_file_info* file);
  void ReadLink(fuse_req_t request, NodeId id);
  void MakeNode(fuse_req_t request, NodeId parent, const char* name, mode_t mode, dev_t device);
  void MakeDirectory(fuse_req_t request, NodeId parent, const char* name, mode_t mode);
  void MakeSymlink(fuse_req_t request, const char* target, NodeId parent, const char* name);
  void Link(fuse_req_t request, NodeId id, NodeId parent, const char* name);
  void Unlink(fuse_req_t request, NodeId parent, const char* name);
  void RemoveDirectory(fuse_req_t request, NodeId parent, const char* name);
  void Rename(fuse_req_t request, NodeId parent, const char* name, NodeId new_parent,
              const char* new_name, unsigned flags);
  void Open(fuse_req_t request, NodeId id, fuse_file_info* file);
  void OpenDirectory(fuse_req_t request, NodeId id, fuse_file_info* file);
  void Read(fuse_req_t request, NodeId id, size_t size, off_t offset, fuse_file_info* file);
  void Write(fuse_req_t request, NodeId id, const char* data, size_t size, off_t offset,
             fuse_file_info* file);
  void Sync(fuse_req_t request, NodeId id, int data_only, fuse_file_info* file);
  void List(fuse_req_t request, NodeId id, size_t size, off_t offset, fuse_file_info* file);
  void GetUsage(fuse_req_t request, NodeId id);
  void TakeControl(fuse_req_t request, NodeId id, unsigned command, void* argument,
                   fuse_file_info* file, unsigned flags, const void* in, size_t in_size,
                   size_t out_size);

  Container& container_;
  const MountOptions options_;
  // Random, so that a file handle from another mount does not match a file of this one.
  const uint32_t first_generation_;
  fuse_session* session_ = nullptr;
  ListingOffsets offsets_;
  UnfinishedListings unfinished_;
  std::optional<Housekeeper> housekeeper_;
  std::optional<KernelCache> kernel_cache_;
  std::optional<Prefetcher> prefetcher_;
  std::atomic<Control> at_exit_ = Control::kCommitAtExit;
};

}  // namespace seqfs
