#include "fusefs/mount/filesystem.h"

#include <absl/cleanup/cleanup.h>
#include <unistd.h>

#include <cstdio>
#include <new>
#include <random>

#include "container/base/abandonment.h"
#include "container/base/observer.h"
#include "fusefs/mount/caller.h"
#include "fusefs/support/fail.h"
#include "fusefs/support/units.h"

namespace seqfs {
namespace {

constexpr double kCacheSeconds = 365 * 24 * 3600;
constexpr size_t kBlockSize = 4096;

// The errno for the exception in flight. What the errno alone does not explain is logged.
int LogAndPickErrno() {
  try {
    throw;
  } catch (const Error& error) {
    for (const int ordinary : {ENOENT, EEXIST, ENOTEMPTY, ENOTDIR, EISDIR, ENAMETOOLONG, EXDEV}) {
      if (error.code() == ordinary) return ordinary;
    }
    // After a refresh, that is how the kernel learns to look a name up again.
    if (error.kind() != ErrorKind::kStaleNode) Log(error.what());
    return error.kind() == ErrorKind::kServer ? EIO : error.code();
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  } catch (const std::exception& error) {
    Log(error.what());
    return EIO;
  }
}

// No exception may unwind into libfuse. A method replies as the last thing that can throw.
template <auto Method, class... Arguments>
void Serve(fuse_req_t request, Arguments... arguments) {
  try {
    const AbandonmentCheck check(
        [caller = fuse_req_ctx(request)->pid] { return IsBeingKilled(caller); });
    (static_cast<Filesystem*>(fuse_req_userdata(request))->*Method)(request, arguments...);
  } catch (...) {
    fuse_reply_err(request, LogAndPickErrno());
  }
}

void Negotiate(void* /*filesystem*/, fuse_conn_info* connection) {
  // Without OPEN, only SETATTR can truncate. The writeback cache would delay errors, and lose
  // writes with a killed daemon. The kernel clears setuid bits for us. A node that the kernel
  // has forgotten cannot be found again by its file handle.
  connection->want &= ~(FUSE_CAP_ATOMIC_O_TRUNC | FUSE_CAP_WRITEBACK_CACHE |
                        FUSE_CAP_HANDLE_KILLPRIV | FUSE_CAP_READDIRPLUS_AUTO |
                        FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_SPLICE_READ | FUSE_CAP_EXPORT_SUPPORT);
  connection->want |= connection->capable & (FUSE_CAP_READDIRPLUS | FUSE_CAP_CACHE_SYMLINKS |
                                             FUSE_CAP_PARALLEL_DIROPS | FUSE_CAP_IOCTL_DIR);
  connection->max_write = kMiB;
  connection->time_gran = 1;
}

// One ENOSYS turns the request off for the whole mount; a missing handler would not. The kernel
// then caches as it is told to here.
void ReplyOpen(fuse_req_t request, fuse_file_info* file, bool is_needed) {
  file->keep_cache = 1;
  is_needed ? fuse_reply_open(request, file) : fuse_reply_err(request, ENOSYS);
}

std::span<char> ReplyBuffer(size_t size) {
  thread_local std::string buffer;
  if (buffer.size() < size) buffer.resize(size);
  return {buffer.data(), size};
}

}  // namespace

Filesystem::Filesystem(Container& container, MountOptions options)
    : container_(container),
      options_(std::move(options)),
      first_generation_(std::random_device()()) {}

fuse_lowlevel_ops Filesystem::Operations() {
  fuse_lowlevel_ops operations{};
  operations.init = Negotiate;
  operations.open = Serve<&Filesystem::Open>;
  operations.opendir = Serve<&Filesystem::OpenDirectory>;
  operations.lookup = Serve<&Filesystem::Lookup>;
  operations.forget = Serve<&Filesystem::Forget>;
  operations.getattr = Serve<&Filesystem::GetAttributes>;
  operations.setattr = Serve<&Filesystem::SetAttributes>;
  operations.readlink = Serve<&Filesystem::ReadLink>;
  operations.mknod = Serve<&Filesystem::MakeNode>;  // Stands in for CREATE, which opens too.
  operations.mkdir = Serve<&Filesystem::MakeDirectory>;
  operations.symlink = Serve<&Filesystem::MakeSymlink>;
  operations.link = Serve<&Filesystem::Link>;
  operations.unlink = Serve<&Filesystem::Unlink>;
  operations.rmdir = Serve<&Filesystem::RemoveDirectory>;
  operations.rename = Serve<&Filesystem::Rename>;
  operations.read = Serve<&Filesystem::Read>;
  operations.write = Serve<&Filesystem::Write>;
  operations.fsync = operations.fsyncdir = Serve<&Filesystem::Sync>;
  operations.readdirplus = Serve<&Filesystem::List>;
  operations.statfs = Serve<&Filesystem::GetUsage>;
  operations.ioctl = Serve<&Filesystem::TakeControl>;
  return operations;
}

void Filesystem::Start(fuse_session* session, const std::string& mount_point) {
  session_ = session;
  housekeeper_.emplace(container_);
  kernel_cache_.emplace(container_, session, unfinished_, options_.refresh_period);
  prefetcher_.emplace(container_, session, mount_point);
}

void Filesystem::Stop() {
  kernel_cache_.reset();
  housekeeper_.reset();
}

void Filesystem::NoteChange() {
  housekeeper_->NoteChange();
  prefetcher_->NoteChange();
}

struct stat Filesystem::StatusOf(const Attributes& attributes) const {
  struct stat status{};
  status.st_ino = attributes.inode;
  status.st_mode = attributes.IsSymlink() ? attributes.mode : attributes.mode & ~options_.umask;
  status.st_nlink = attributes.links;
  status.st_uid = options_.uid.value_or(attributes.uid);
  status.st_gid = options_.gid.value_or(attributes.gid);
  status.st_rdev = attributes.device;
  status.st_size = static_cast<off_t>(attributes.size);
  status.st_blksize = 128 * kKiB;
  status.st_blocks = (status.st_size + 511) / 512;
  status.st_atim = attributes.atime.ToTimespec();
  status.st_mtim = attributes.mtime.ToTimespec();
  status.st_ctim = attributes.ctime.ToTimespec();
  return status;
}

fuse_entry_param Filesystem::EntryOf(const Node& node) const {
  return {.ino = node.id,
          .generation = static_cast<uint32_t>(first_generation_ + node.generation),
          .attr = StatusOf(node.attributes),
          .attr_timeout = kCacheSeconds,
          .entry_timeout = node.id != 0 ? kCacheSeconds : KernelCache::kAbsenceTime.count()};
}

void Filesystem::ReplyEntry(fuse_req_t request, const Node& node) {
  const fuse_entry_param entry = EntryOf(node);
  if (fuse_reply_entry(request, &entry) != 0) container_.Release(node.id);
  kernel_cache_->NoteLookups();
}

void Filesystem::ReplyAttributes(fuse_req_t request, NodeId id,
                                 const Attributes& attributes) const {
  const struct stat status = StatusOf(attributes);
  // With allow_root it is libfuse that turns other users away, so it has to hear of them. Every
  // path leads through the root, whose permissions the kernel then has to ask for.
  fuse_reply_attr(request, &status, options_.allows_root && id == kRootNode ? 0 : kCacheSeconds);
}

void Filesystem::Lookup(fuse_req_t request, NodeId parent, const char* name) {
  const auto node = container_.Lookup(parent, name);
  if (!node) kernel_cache_->NoteAbsence();
  ReplyEntry(request, node.value_or(Node{}));
}

void Filesystem::Forget(fuse_req_t request, NodeId id, uint64_t count) {
  container_.Release(id, count);
  fuse_reply_none(request);
}

void Filesystem::GetAttributes(fuse_req_t request, NodeId id, fuse_file_info* /*file*/) {
  ReplyAttributes(request, id, container_.Stat(id));
}

void Filesystem::SetAttributes(fuse_req_t request, NodeId id, struct stat* wanted, int fields,
                               fuse_file_info* /*file*/) {
  const auto has = [fields](int field) { return (fields & field) != 0; };
  AttributeChange change;
  if (has(FUSE_SET_ATTR_MODE)) change.mode = wanted->st_mode;
  if (has(FUSE_SET_ATTR_UID)) change.uid = wanted->st_uid;
  if (has(FUSE_SET_ATTR_GID)) change.gid = wanted->st_gid;
  if (has(FUSE_SET_ATTR_SIZE)) change.size = wanted->st_size;
  if (has(FUSE_SET_ATTR_ATIME)) change.atime = Time::From(wanted->st_atim);
  if (has(FUSE_SET_ATTR_MTIME)) change.mtime = Time::From(wanted->st_mtim);
  if (has(FUSE_SET_ATTR_ATIME_NOW)) change.atime = Time::Now();
  if (has(FUSE_SET_ATTR_MTIME_NOW))
    change.mtime = has(FUSE_SET_ATTR_ATIME_NOW) ? change.atime : Time::Now();
  ReplyAttributes(request, id, container_.SetAttributes(id, change));
  NoteChange();
}

void Filesystem::ReadLink(fuse_req_t request, NodeId id) {
  fuse_reply_readlink(request, container_.ReadLink(id).c_str());
}

void Filesystem::Create(fuse_req_t request, NodeId parent, const char* name, NewFile file) {
  const fuse_ctx* caller = fuse_req_ctx(request);
  file.uid = caller->uid;
  file.gid = caller->gid;
  unfinished_.NoteChange(parent);
  ReplyEntry(request, container_.Create(parent, name, file));
  NoteChange();
}

void Filesystem::MakeNode(fuse_req_t request, NodeId parent, const char* name, mode_t mode,
                          dev_t device) {
  Create(request, parent, name, {.mode = mode, .device = device});
}

void Filesystem::MakeDirectory(fuse_req_t request, NodeId parent, const char* name, mode_t mode) {
  Create(request, parent, name, {.mode = S_IFDIR | mode});
}

void Filesystem::MakeSymlink(fuse_req_t request, const char* target, NodeId parent,
                             const char* name) {
  Create(request, parent, name, {.mode = S_IFLNK | ACCESSPERMS, .target = target});
}

void Filesystem::Link(fuse_req_t request, NodeId id, NodeId parent, const char* name) {
  unfinished_.NoteChange(parent);
  ReplyEntry(request, container_.Link(id, parent, name));
  NoteChange();
}

void Filesystem::ReplyRemoved(fuse_req_t request, NodeId parent, const char* name) {
  unfinished_.NoteChange(parent);
  offsets_.NoteRemoved(name);
  fuse_reply_err(request, 0);
  NoteChange();
}

void Filesystem::Unlink(fuse_req_t request, NodeId parent, const char* name) {
  container_.Unlink(parent, name);
  ReplyRemoved(request, parent, name);
}

void Filesystem::RemoveDirectory(fuse_req_t request, NodeId parent, const char* name) {
  container_.RemoveDirectory(parent, name);
  ReplyRemoved(request, parent, name);
}

void Filesystem::Rename(fuse_req_t request, NodeId parent, const char* name, NodeId new_parent,
                        const char* new_name, unsigned flags) {
  if ((flags & ~RENAME_NOREPLACE) != 0) Fail(EINVAL, "rename flags {:#x} are not supported", flags);
  container_.Rename(parent, name, new_parent, new_name, flags == 0);
  unfinished_.NoteChange(new_parent);
  ReplyRemoved(request, parent, name);
}

// libfuse enforces allow_root at OPEN and OPENDIR, and lets all that follows them pass.
void Filesystem::Open(fuse_req_t request, NodeId /*id*/, fuse_file_info* file) {
  ReplyOpen(request, file, options_.allows_root);
}

// fusermount3 takes a mount for dead only if opening its root fails.
void Filesystem::OpenDirectory(fuse_req_t request, NodeId /*id*/, fuse_file_info* file) {
  file->cache_readdir = 1;
  ReplyOpen(request, file, options_.allows_root || options_.unmounts_automatically);
}

void Filesystem::Read(fuse_req_t request, NodeId id, size_t size, off_t offset,
                      fuse_file_info* /*file*/) {
  const std::span<char> buffer = ReplyBuffer(size);
  fuse_reply_buf(request, buffer.data(), prefetcher_->Read(id, offset, buffer));
}

void Filesystem::Write(fuse_req_t request, NodeId id, const char* data, size_t size, off_t offset,
                       fuse_file_info* /*file*/) {
  container_.Write(id, offset, {data, size});
  fuse_reply_write(request, size);
  NoteChange();
}

void Filesystem::Sync(fuse_req_t request, NodeId /*id*/, int /*data_only*/,
                      fuse_file_info* /*file*/) {
  try {
    container_.Sync();
  } catch (const Error& error) {
    // After ENOSYS every later fsync would succeed without reaching us.
    throw Error(error.code() == ENOSYS ? EIO : error.code(), error.what());
  }
  fuse_reply_err(request, 0);
}

// The kernel holds no page of a directory while it waits for a listing, so the notice cannot block.
void Filesystem::StartListing(NodeId directory) {
  if (unfinished_.IsStale(directory)) fuse_lowlevel_notify_inval_inode(session_, directory, 0, 0);
  unfinished_.NoteStart(directory);
}

void Filesystem::List(fuse_req_t request, NodeId id, size_t size, off_t offset,
                      fuse_file_info* /*file*/) {
  if (offset == 0) StartListing(id);
  const std::span<char> buffer = ReplyBuffer(size);
  size_t used = 0;
  std::string name;
  const auto fits = [&](std::string_view next) {
    name = next;
    return fuse_add_direntry_plus(request, nullptr, 0, name.c_str(), nullptr, 0) <= size - used;
  };
  const auto add = [&](const Node& node, off_t next_offset) {
    const fuse_entry_param entry = EntryOf(node);
    used += fuse_add_direntry_plus(request, &buffer[used], size - used, name.c_str(), &entry,
                                   next_offset);
  };
  if (offset < ListingOffsets::kAfterDot && fits(".")) {
    add({0, container_.Stat(id)}, ListingOffsets::kAfterDot);
  }
  if (offset < ListingOffsets::kAfterDotDot && fits("..")) {
    const auto own = container_.NameOfNode(id);
    add({0, container_.Stat(own ? own->parent : id)}, ListingOffsets::kAfterDotDot);
  }
  // The kernel holds each entry that it receives.
  std::vector<NodeId> held;
  absl::Cleanup release = [&] {
    for (const NodeId node : held) container_.Release(node);
  };
  container_.List(id, offsets_.NameBefore(container_, id, offset), [&](const Listed& listed) {
    if (!fits(listed.name)) return false;
    const Node node = listed.hold_node();
    held.push_back(node.id);
    add(node, offsets_.NoteListed(listed.name));
    return true;
  });
  if (used == 0) unfinished_.NoteEnd(id);
  if (fuse_reply_buf(request, buffer.data(), used) == 0) std::move(release).Cancel();
  kernel_cache_->NoteLookups();
}

void Filesystem::GetUsage(fuse_req_t request, NodeId /*id*/) {
  constexpr uint64_t kSmallestFile = 128;
  const Usage usage = container_.GetUsage();
  struct statvfs status{};
  status.f_bsize = status.f_frsize = kBlockSize;
  status.f_bfree = status.f_bavail = usage.available_size / kBlockSize;
  status.f_blocks = status.f_bfree + (usage.stored_size + kBlockSize - 1) / kBlockSize;
  status.f_ffree = status.f_favail = usage.available_size / kSmallestFile;
  status.f_files = status.f_ffree + usage.records;
  status.f_namemax = kMaxNameSize;
  fuse_reply_statfs(request, &status);
}

std::string Filesystem::Obey(Control control) {
  if (control == Control::kCommit) {
    container_.Commit();
  } else if (control == Control::kCompact) {
    container_.Compact();
  } else if (control == Control::kRefresh) {
    kernel_cache_->Refresh();
  } else if (control == Control::kRequireWritable) {
    if (const std::string why = container_.WhyReadOnly(); !why.empty()) {
      Fail(EROFS, "{}: cannot be written to, because {}; unmount it, and mount it again",
           container_.path(), why);
    }
  } else if (control == Control::kLocate) {
    try {
      return container_.Locate().value_or("");
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kStale) throw;
      throw Error(container_.NeedsCommit() ? ESTALE : EIDRM, error.what());
    }
  } else {
    at_exit_ = control;
  }
  return {};
}

void Filesystem::TakeControl(fuse_req_t request, NodeId id, unsigned command, void* /*argument*/,
                             fuse_file_info* /*file*/, unsigned /*flags*/, const void* /*in*/,
                             size_t /*in_size*/, size_t /*out_size*/) {
  const auto control = static_cast<Control>(command);
  if (id != kRootNode || control < Control::kCommit || control > Control::kRefresh) {
    fuse_reply_err(request, ENOTTY);
    return;
  }
  ControlReply reply;
  try {
    const uid_t caller = fuse_req_ctx(request)->uid;
    if (caller != 0 && caller != geteuid()) Fail(EPERM, "only the user who mounted it may do that");
    Obey(control).copy(reply.message.data(), reply.message.size() - 1);
  } catch (const Error& error) {
    reply.code = error.code();
    std::string_view(error.what()).copy(reply.message.data(), reply.message.size() - 1);
  }
  fuse_reply_ioctl(request, 0, &reply, sizeof reply);
}

}  // namespace seqfs
