#include "container/storage/local_file.h"

#include <absl/hash/hash.h>
#include <fcntl.h>

#include <filesystem>

#include "container/base/fail.h"
#include "container/base/path.h"

namespace seqfs {
namespace {

off_t Offset(uint64_t offset) { return static_cast<off_t>(offset); }

}  // namespace

struct stat LocalFile::Status() const {
  struct stat status{};
  if (fstat(descriptor_.get(), &status) != 0) FailSystem(path_, "stat");
  return status;
}

size_t LocalFile::ReadAt(uint64_t offset, std::span<char> out) const {
  size_t done = 0;
  while (done < out.size()) {
    const ssize_t got = TEMP_FAILURE_RETRY(
        pread(descriptor_.get(), &out[done], out.size() - done, Offset(offset + done)));
    if (got < 0) FailSystem(path_, "read");
    if (got == 0) break;
    done += got;
  }
  return done;
}

uint64_t LocalFile::ChangeStamp() const {
  const struct stat status = Status();
  return absl::HashOf(status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

void LocalFile::MarkAsHeld() {
  // Its other names are other containers, as in a backup that is made of hard links.
  if (Status().st_nlink > 1) return;
  struct flock request{
      .l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = 0, .l_len = 1, .l_pid = 0};
  fcntl(descriptor_.get(), F_OFD_SETLK, &request);  // Without it the lock file still holds.
}

std::optional<std::string> LocalFile::CurrentPath() const {
  std::error_code error;
  std::string path =
      std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", descriptor_.get()), error);
  // NFS and FUSE do not remove a file that is open, but give it such a name until it is closed.
  const bool is_removed =
      NameOf(path).starts_with(".nfs") || NameOf(path).starts_with(".fuse_hidden");
  struct stat found{};
  if (error || is_removed || lstat(path.c_str(), &found) != 0) return std::nullopt;
  const struct stat own = Status();
  if (found.st_dev != own.st_dev || found.st_ino != own.st_ino) return std::nullopt;
  return path;
}

void LocalFile::WriteAt(uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t put =
        TEMP_FAILURE_RETRY(pwrite(descriptor_.get(), bytes.data(), bytes.size(), Offset(offset)));
    if (put < 0) FailSystem(path_, "write");
    bytes.remove_prefix(put);
    offset += put;
  }
}

void LocalFile::Truncate(uint64_t size) {
  if (ftruncate(descriptor_.get(), Offset(size)) != 0) FailSystem(path_, "truncate");
}

void LocalFile::Reserve(Span span) {
  if (TEMP_FAILURE_RETRY(fallocate(descriptor_.get(), FALLOC_FL_KEEP_SIZE, Offset(span.offset),
                                   Offset(span.size))) != 0 &&
      errno != EOPNOTSUPP) {
    FailSystem(path_, "write");
  }
}

void LocalFile::Deallocate(Span span) {
  std::ignore =
      TEMP_FAILURE_RETRY(fallocate(descriptor_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                                   Offset(span.offset), Offset(span.size)));
}

void LocalFile::StartSync(Span span) {
  sync_file_range(descriptor_.get(), Offset(span.offset), Offset(span.size), SYNC_FILE_RANGE_WRITE);
}

void LocalFile::Sync() {
  if (fdatasync(descriptor_.get()) != 0) FailSystem(path_, "sync");
}

}  // namespace seqfs
