#include "fusefs/mount/write_barrier.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include <csignal>

#include "container/base/path.h"

namespace seqfs {
namespace {

Descriptor OpenCached(int directory, const std::string& path, uint64_t flags, uint64_t resolve) {
  const open_how how{flags | O_CLOEXEC, 0, resolve | RESOLVE_CACHED | RESOLVE_NO_SYMLINKS};
  return Descriptor(
      static_cast<int>(syscall(SYS_openat2, directory, path.c_str(), &how, sizeof how)));
}

// All zeros on failure.
struct statx CachedStatus(int file, const char* path = "") {
  struct statx status{};
  statx(file, path, AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &status);
  return status;
}

dev_t DeviceOf(const struct statx& status) {
  return makedev(status.stx_dev_major, status.stx_dev_minor);
}

}  // namespace

WriteBarrier::WriteBarrier(std::string mount_point)
    : mount_point_(std::move(mount_point)),
      device_(DeviceOf(CachedStatus(AT_FDCWD, mount_point_.c_str()))) {
  std::signal(SIGIO, SIG_IGN);  // It says that a writer waits, which it does for microseconds.
}

Descriptor WriteBarrier::OpenDirectory(const std::string& path) const {
  Descriptor directory = OpenCached(AT_FDCWD, JoinPath(mount_point_, path), O_PATH, 0);
  // The mount may have been moved or covered.
  const bool is_ours = directory && DeviceOf(CachedStatus(directory.get())) == device_;
  return is_ours && device_ != 0 ? std::move(directory) : Descriptor();
}

Descriptor WriteBarrier::Raise(const Descriptor& directory, const std::string& name,
                               uint64_t inode) {
  Descriptor file = OpenCached(directory.get(), name, O_RDONLY | O_NONBLOCK, RESOLVE_NO_XDEV);
  const bool is_raised = file && CachedStatus(file.get()).stx_ino == inode &&
                         fcntl(file.get(), F_SETLEASE, F_RDLCK) == 0;
  return is_raised ? std::move(file) : Descriptor();
}

}  // namespace seqfs
