#include <fcntl.h>
#include <sys/statvfs.h>

#include <cstdlib>
#include <mutex>
#include <shared_mutex>

#include "container/base/bytes.h"
#include "container/base/fail.h"
#include "container/base/path.h"
#include "container/storage/local_file.h"
#include "container/storage/memory_file.h"

namespace seqfs {
namespace {

constexpr uint64_t kMostInMemory = kMiB;

std::string TemporaryFolder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && chosen[0] != '\0' ? chosen : "/var/tmp";
}

std::unique_ptr<WritableFile> NamelessFile() {
  const std::string folder = TemporaryFolder();
  const std::string name = fmt::format("a temporary file in {} (TMPDIR names the folder)", folder);
  std::string path = JoinPath(folder, "seqfs-XXXXXX");
  Descriptor descriptor(mkostemp(path.data(), O_CLOEXEC));
  if (!descriptor) FailSystem(name, "create", errno == ENOENT ? ENOTDIR : errno);
  unlink(path.c_str());
  return std::make_unique<LocalFile>(std::move(descriptor), name);
}

// Starts in memory, so that a small job needs no disk, and moves to disk when it outgrows that.
class SpillingFile final : public WritableFile {
 public:
  [[nodiscard]] uint64_t Size() const override {
    const std::shared_lock lock(mutex_);
    return file_->Size();
  }

  size_t ReadAt(uint64_t offset, std::span<char> out) const override {
    const std::shared_lock lock(mutex_);
    return file_->ReadAt(offset, out);
  }

  void WriteAt(uint64_t offset, std::string_view bytes) override {
    const std::lock_guard lock(mutex_);
    WithRoomFor(offset + bytes.size()).WriteAt(offset, bytes);
  }

  void Truncate(uint64_t size) override {
    const std::lock_guard lock(mutex_);
    WithRoomFor(size).Truncate(size);
  }

  void Deallocate(Span span) override {
    const std::shared_lock lock(mutex_);
    file_->Deallocate(span);
  }

  void Sync() override {}

 private:
  WritableFile& WithRoomFor(uint64_t size) {
    if (size > kMostInMemory && !is_on_disk_) {
      auto on_disk = NamelessFile();
      CopyFile(*file_, *on_disk);
      file_ = std::move(on_disk);
      is_on_disk_ = true;
    }
    return *file_;
  }

  mutable std::shared_mutex mutex_;  // Guards both below.
  std::unique_ptr<WritableFile> file_ = std::make_unique<MemoryFile>();
  bool is_on_disk_ = false;
};

}  // namespace

std::shared_ptr<WritableFile> TemporaryFile() { return std::make_shared<SpillingFile>(); }

uint64_t AvailableTemporarySpace() {
  struct statvfs status{};
  return statvfs(TemporaryFolder().c_str(), &status) == 0 ? status.f_bavail * status.f_frsize : 0;
}

}  // namespace seqfs
