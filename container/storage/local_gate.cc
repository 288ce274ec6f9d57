#include "container/storage/local_gate.h"

#include <csignal>

#include "container/base/fail.h"

namespace seqfs {

bool TakeLease(const Descriptor& file, int type) {
  return fcntl(file.get(), F_SETSIG, SIGURG) == 0 && fcntl(file.get(), F_SETLEASE, type) == 0;
}

const LocalFile* LocalGate::LeasedAt(const LocalPlace& place) const {
  const auto leased = leased_.find(place.path);
  if (leased == leased_.end()) return nullptr;
  const auto found = place.Stat();
  return found && found->inode == leased->second.file->InodeNumber() ? leased->second.file.get()
                                                                     : nullptr;
}

std::shared_ptr<LocalFile> LocalGate::Open(const LocalPlace& place, int flags) {
  const std::lock_guard lock(mutex_);
  const LocalFile* leased = LeasedAt(place);
  Descriptor descriptor = leased != nullptr
                              ? Descriptor(fcntl(leased->descriptor().get(), F_DUPFD_CLOEXEC, 0))
                              : place.Open(flags);
  if (!descriptor) FailSystem(place.path, "open");
  auto file = std::make_shared<LocalFile>(std::move(descriptor), place.path);
  if (opened_.size() == opened_.capacity()) {
    std::erase_if(opened_, [](const auto& one) { return one.second.expired(); });
    opened_.reserve(2 * opened_.size());
  }
  opened_.emplace_back(place.path, file);
  return file;
}

void LocalGate::Close(const LocalPlace& place) {
  const std::lock_guard lock(mutex_);
  Descriptor descriptor = place.TryOpen(O_RDWR | O_NOFOLLOW);
  if (!descriptor) return;
  auto shared = std::make_unique<LocalFile>(std::move(descriptor), place.path);
  for (const auto& [path, weak] : opened_) {
    const auto file = path == place.path ? weak.lock() : nullptr;
    if (file && file->InodeNumber() == shared->InodeNumber()) {
      dup3(shared->descriptor().get(), file->descriptor().get(), O_CLOEXEC);
    }
  }
  // Even without the lease our files share it now, and it must not pass for another writer's.
  TakeLease(shared->descriptor(), F_WRLCK);
  leased_[place.path] = {place, std::move(shared)};
}

bool LocalGate::IsClosed(const LocalPlace& place) {
  const std::lock_guard lock(mutex_);
  return LeasedAt(place) != nullptr;
}

void LocalGate::Release() {
  const std::lock_guard lock(mutex_);
  for (const auto& [path, leased] : std::exchange(leased_, {})) {
    LocalFile& old = *leased.file;
    try {
      // While a reader waits, the lease shows as the read lease that it is to become.
      if (fcntl(old.descriptor().get(), F_GETLEASE) == F_RDLCK && old.Status().st_nlink == 0) {
        const LocalFile current(leased.place.Open(O_RDONLY), path);
        old.Reserve({0, current.Size()});
        CopyFile(current, old);
        old.Truncate(current.Size());
      }
    } catch (const Error&) {  // Without room for that, the reader gets the state before.
    }
    fcntl(old.descriptor().get(), F_SETLEASE, F_UNLCK);
  }
}

}  // namespace seqfs
