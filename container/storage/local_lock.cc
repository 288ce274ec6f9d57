#include "container/storage/local_lock.h"

#include <sys/file.h>

#include "container/base/fail.h"
#include "container/storage/local_file.h"

namespace seqfs {
namespace {

class LocalLock final : public WriterLock {
 public:
  LocalLock(LocalPlace place, Descriptor locked)
      : place_(std::move(place)), file_(std::move(locked), place_.path) {}

  ~LocalLock() override {
    try {
      // While it is still locked, so that whoever locks this file later sees that it is gone.
      if (IsLinked()) unlinkat(place_.start(), place_.name.c_str(), 0);
    } catch (const Error&) {  // A lock file that nobody holds is in nobody's way.
    }
  }

  [[nodiscard]] bool IsLinked() const {
    const auto found = place_.Stat(AT_SYMLINK_NOFOLLOW);
    return found && found->inode == file_.InodeNumber();
  }

  [[nodiscard]] bool IsShared() const { return file_.Status().st_nlink > 1; }

  void MarkActive(std::string_view note) {
    file_.Truncate(note.size() + 1);
    try {
      file_.WriteAt(0, std::string(note) + '\n');
    } catch (const Error&) {  // A full disk must not keep out the writer that would free some.
    }
  }

  void MarkFinishing() override { std::ignore = ftruncate(file_.descriptor().get(), 0); }
  [[nodiscard]] const File& file() const override { return file_; }

 private:
  LocalPlace place_;
  LocalFile file_;
};

}  // namespace

std::unique_ptr<WriterLock> TryLocalLock(const LocalPlace& folder, std::string_view name,
                                         const Ownership& owner, std::string_view note) {
  // A writer that leaves removes its lock file, and the folder if that is then empty.
  const auto opened = std::make_shared<Descriptor>(folder.TryOpen(O_PATH | O_DIRECTORY));
  if (!*opened && errno == ENOENT) return nullptr;
  if (!*opened) FailSystem(folder.path, "open");
  const LocalPlace place{opened, std::string(name), folder.Child(name).path};
  Descriptor file = place.TryOpen(O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
  const bool is_new = static_cast<bool>(file);
  if (is_new) SetOwnership(file, owner);
  if (!is_new && errno == EEXIST) file = place.TryOpen(O_RDWR | O_NOFOLLOW);
  if (!file && errno == ENOENT) return nullptr;
  if (!file) FailSystem(place.path, "create");

  if (flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
    const int cause = errno;
    if (cause == EWOULDBLOCK) return nullptr;
    if (is_new) unlinkat(place.start(), place.name.c_str(), 0);
    FailSystem(place.path, "lock", cause);
  }
  auto lock = std::make_unique<LocalLock>(place, std::move(file));
  // One that a copy shares by a hard link is removed here, and the next attempt makes its own.
  if (!lock->IsLinked() || lock->IsShared()) return nullptr;
  lock->MarkActive(note);
  return lock;
}

WriterActivity HolderOfLocalLock(const LocalPlace& lock) {
  Descriptor file = lock.TryOpen(O_RDONLY);
  if (!file || flock(file.get(), LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK) {
    return WriterActivity::kNone;
  }
  return LocalFile(std::move(file), lock.path).Size() == 0 ? WriterActivity::kFinishing
                                                           : WriterActivity::kActive;
}

WriterActivity HolderOfMark(const LocalPlace& container) {
  const Descriptor file = container.TryOpen(O_RDONLY);
  const auto is_locked = [&](off_t byte) {
    struct flock query{
        .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1, .l_pid = 0};
    return fcntl(file.get(), F_OFD_GETLK, &query) == 0 && query.l_type == F_RDLCK &&
           query.l_len > 0 && query.l_len <= 2;
  };
  return !is_locked(0)  ? WriterActivity::kNone
         : is_locked(1) ? WriterActivity::kFinishing
                        : WriterActivity::kActive;
}

}  // namespace seqfs
