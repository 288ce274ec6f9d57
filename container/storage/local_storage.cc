#include "container/storage/local_storage.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "container/base/descriptor.h"
#include "container/base/fail.h"
#include "container/base/path.h"
#include "container/storage/storage.h"

namespace seqfs {
namespace {

namespace fs = std::filesystem;

// O_NONBLOCK keeps a stray FIFO from hanging us.
Descriptor OpenDescriptor(const std::string& path, int flags, mode_t mode = 0) {
  Descriptor descriptor(open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, mode));
  if (!descriptor) FailSystem(path, (flags & O_CREAT) != 0 ? "create" : "open");
  return descriptor;
}

struct stat StatusOf(const Descriptor& descriptor, const std::string& path) {
  struct stat status {};
  if (fstat(descriptor.get(), &status) != 0) FailSystem(path, "stat");
  return status;
}

// Only root may give files away, and some filesystems have no owners or modes. What cannot be set
// stays as it was created: ours, and private.
void SetOwnership(const Descriptor& descriptor, Ownership owner) {
  if (fchown(descriptor.get(), owner.uid, owner.gid) != 0 &&
      fchown(descriptor.get(), static_cast<uid_t>(-1), owner.gid) != 0) {
    // Another group must not get what was granted to the intended one.
    owner.mode &= ~S_IRWXG | (owner.mode & S_IRWXO) << 3;
  }
  fchmod(descriptor.get(), owner.mode);
}

class LocalFile final : public WritableFile {
 public:
  LocalFile(Descriptor descriptor, std::string path)
      : descriptor_(std::move(descriptor)), path_(std::move(path)) {}

  [[nodiscard]] uint64_t Size() const override { return StatusOf(descriptor_, path_).st_size; }

  size_t ReadAt(uint64_t offset, std::span<char> out) const override {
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

  void WriteAt(uint64_t offset, std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t put =
          TEMP_FAILURE_RETRY(pwrite(descriptor_.get(), bytes.data(), bytes.size(), Offset(offset)));
      if (put < 0) FailSystem(path_, "write");
      bytes.remove_prefix(put);
      offset += put;
    }
  }

  void Truncate(uint64_t size) override {
    if (ftruncate(descriptor_.get(), Offset(size)) != 0) FailSystem(path_, "truncate");
  }

  void Reserve(Span span) override {
    if (TEMP_FAILURE_RETRY(fallocate(descriptor_.get(), FALLOC_FL_KEEP_SIZE, Offset(span.offset),
                                     Offset(span.size))) != 0 &&
        errno != EOPNOTSUPP) {
      FailSystem(path_, "write");
    }
  }

  void StartSync(Span span) override {
    sync_file_range(descriptor_.get(), Offset(span.offset), Offset(span.size),
                    SYNC_FILE_RANGE_WRITE);
  }

  void Sync() override {
    if (fdatasync(descriptor_.get()) != 0) FailSystem(path_, "sync");
  }

 private:
  static off_t Offset(uint64_t offset) { return static_cast<off_t>(offset); }

  Descriptor descriptor_;
  std::string path_;
};

// The flock excludes other writers. Read locks on single bytes, which others can query without
// taking anything, say what its holder is doing.
class LocalLock final : public WriterLock {
 public:
  static constexpr off_t kActiveByte = 0;
  static constexpr off_t kFinishingByte = 1;

  explicit LocalLock(Descriptor descriptor) : descriptor_(std::move(descriptor)) {
    Raise(kActiveByte);
  }

  void MarkFinishing() override { Raise(kFinishingByte); }

  static bool IsRaised(const Descriptor& descriptor, off_t byte) {
    struct flock query = Request(F_WRLCK, byte);
    return fcntl(descriptor.get(), F_OFD_GETLK, &query) == 0 && query.l_type != F_UNLCK;
  }

 private:
  static struct flock Request(short type, off_t byte) {
    return {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1, .l_pid = 0};
  }

  void Raise(off_t byte) {
    struct flock request = Request(F_RDLCK, byte);
    fcntl(descriptor_.get(), F_OFD_SETLK, &request);
  }

  Descriptor descriptor_;
};

class Local final : public Storage {
 public:
  std::string Resolve(const std::string& path) override {
    std::error_code error;
    const fs::path absolute = fs::absolute(path, error);
    std::string resolved = error ? fs::path() : fs::weakly_canonical(absolute, error);
    if (error) FailSystem(path, "resolve the path", error.value());
    if (resolved.size() > 1 && resolved.ends_with('/')) resolved.pop_back();
    return resolved;
  }

  std::optional<Attributes> Stat(const std::string& path) override {
    struct stat status {};
    if (stat(path.c_str(), &status) == 0) return AttributesOf(status);
    if (errno != ENOENT && errno != ENOTDIR && errno != ELOOP) FailSystem(path, "stat");
    return std::nullopt;
  }

  std::vector<DirectoryEntry> List(const std::string& directory) override {
    std::vector<DirectoryEntry> entries;
    std::error_code error;
    for (fs::directory_iterator next(directory, error), end; !error && next != end;
         next.increment(error)) {
      if (auto attributes = Stat(next->path())) {
        entries.push_back({next->path().filename(), *attributes});
      }
    }
    if (error) FailSystem(directory, "list", error.value());
    std::sort(entries.begin(), entries.end(),
              [](const auto& a, const auto& b) { return a.name < b.name; });
    return entries;
  }

  std::shared_ptr<File> Open(const std::string& path) override {
    return std::make_shared<LocalFile>(OpenDescriptor(path, O_RDONLY), path);
  }

  bool CanWrite(const std::string& path) override { return eaccess(path.c_str(), W_OK) == 0; }

  Space SpaceAt(const std::string& path) override {
    struct statvfs status {};
    if (statvfs(path.c_str(), &status) != 0) FailSystem(path, "measure free space");
    return {status.f_blocks * status.f_frsize, status.f_bavail * status.f_frsize};
  }

  Writer WriterOf(const std::string& path) override {
    const Descriptor descriptor = OpenDescriptor(path, O_RDONLY);
    if (LocalLock::IsRaised(descriptor, LocalLock::kFinishingByte)) return Writer::kFinishing;
    return LocalLock::IsRaised(descriptor, LocalLock::kActiveByte) ? Writer::kActive
                                                                   : Writer::kNone;
  }

  std::unique_ptr<WriterLock> TryLock(const std::string& path) override {
    Descriptor descriptor = OpenDescriptor(path, O_RDONLY);
    if (flock(descriptor.get(), LOCK_EX | LOCK_NB) != 0) {
      if (errno == EWOULDBLOCK) return nullptr;
      FailSystem(path, "lock");
    }
    // Another writer may have renamed a replacement in since we opened the file.
    const auto current = Stat(path);
    if (!current || current->inode != StatusOf(descriptor, path).st_ino) return nullptr;
    return std::make_unique<LocalLock>(std::move(descriptor));
  }

  std::shared_ptr<WritableFile> OpenForWriting(const std::string& path) override {
    return std::make_shared<LocalFile>(OpenDescriptor(path, O_RDWR | O_NOFOLLOW), path);
  }

  std::shared_ptr<WritableFile> Create(const std::string& path, const Ownership& owner) override {
    Descriptor descriptor = OpenDescriptor(path, O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
    SetOwnership(descriptor, owner);
    return std::make_shared<LocalFile>(std::move(descriptor), path);
  }

  void MakeDirectory(const std::string& path, const Ownership& owner) override {
    if (mkdir(path.c_str(), S_IRWXU) != 0) FailSystem(path, "create");
    SetOwnership(OpenDescriptor(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW), owner);
  }

  void Rename(const std::string& from, const std::string& to) override {
    if (rename(from.c_str(), to.c_str()) != 0) FailSystem(to, "rename into place");
  }

  void Remove(const std::string& path) override {
    std::error_code error;
    fs::remove_all(path, error);
    if (error) FailSystem(path, "remove", error.value());
  }

  void SyncDirectory(const std::string& path) override {
    if (fsync(OpenDescriptor(path, O_RDONLY | O_DIRECTORY).get()) != 0) FailSystem(path, "sync");
  }
};

}  // namespace

Attributes AttributesOf(const struct stat& status) {
  return {.inode = status.st_ino,
          .mode = status.st_mode,
          .uid = status.st_uid,
          .gid = status.st_gid,
          .links = static_cast<uint32_t>(status.st_nlink),
          .size = static_cast<uint64_t>(status.st_size),
          .device = status.st_rdev,
          .atime = Time::From(status.st_atim),
          .mtime = Time::From(status.st_mtim),
          .ctime = Time::From(status.st_ctim)};
}

std::shared_ptr<Storage> LocalStorage() { return std::make_shared<Local>(); }

std::shared_ptr<WritableFile> TemporaryFile() {
  const char* chosen = std::getenv("TMPDIR");
  std::string path = JoinPath(chosen != nullptr ? chosen : "/var/tmp", "seqfs-XXXXXX");
  Descriptor descriptor(mkostemp(path.data(), O_CLOEXEC));
  if (descriptor) {
    unlink(path.c_str());
  } else {
    descriptor = Descriptor(memfd_create("seqfs", MFD_CLOEXEC));
    if (!descriptor) FailSystem(path, "create");
  }
  return std::make_shared<LocalFile>(std::move(descriptor), path);
}

}  // namespace seqfs
