#include "container/storage/local_place.h"

#include "container/base/fail.h"
#include "container/base/path.h"
#include "container/storage/local_storage.h"

namespace seqfs {

LocalPlace LocalPlace::Child(std::string_view child) const {
  return {directory, JoinPath(name, child), JoinPath(path, child)};
}

Descriptor LocalPlace::TryOpen(int flags, mode_t mode) const {
  // O_NONBLOCK keeps a stray FIFO from hanging us. It also refuses a file whose lease has to be
  // waited for, which only a regular file can have.
  Descriptor file(openat(start(), name.c_str(), flags | O_CLOEXEC | O_NONBLOCK, mode));
  if (file || errno != EWOULDBLOCK) return file;
  return Descriptor(openat(start(), name.c_str(), flags | O_CLOEXEC, mode));
}

Descriptor LocalPlace::Open(int flags, mode_t mode) const {
  Descriptor file = TryOpen(flags, mode);
  if (!file) FailSystem(path, (flags & O_CREAT) != 0 ? "create" : "open");
  return file;
}

std::optional<Attributes> LocalPlace::Stat(int flags) const {
  struct stat status{};
  if (fstatat(start(), name.c_str(), &status, flags) == 0) return AttributesOf(status);
  if (errno != ENOENT && errno != ENOTDIR && errno != ELOOP) FailSystem(path, "stat");
  return std::nullopt;
}

void SetOwnership(const Descriptor& file, Ownership owner) {
  if (fchown(file.get(), owner.uid, owner.gid) != 0 &&
      fchown(file.get(), static_cast<uid_t>(-1), owner.gid) != 0) {
    // Another group must not get what was granted to the intended one.
    owner.mode &= ~S_IRWXG | (owner.mode & S_IRWXO) << 3;
  }
  fchmod(file.get(), owner.mode);
}

}  // namespace seqfs
