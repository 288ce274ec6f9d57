#include "container/storage/local_storage.h"

#include <dirent.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <mutex>

#include "container/base/fail.h"
#include "container/base/path.h"
#include "container/storage/local_gate.h"
#include "container/storage/local_lock.h"

namespace seqfs {
namespace {

namespace fs = std::filesystem;

// The entries of a directory, each as a place that starts from it.
std::vector<LocalPlace> ChildrenOf(const LocalPlace& directory, int flags = 0) {
  const auto opened =
      std::make_shared<Descriptor>(directory.TryOpen(O_RDONLY | O_DIRECTORY | flags));
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(
      *opened ? fdopendir(fcntl(opened->get(), F_DUPFD_CLOEXEC, 0)) : nullptr, closedir);
  if (!stream) FailSystem(directory.path, "list");
  std::vector<LocalPlace> children;
  for (errno = 0; const dirent* entry = readdir(stream.get()); errno = 0) {
    const std::string name = entry->d_name;
    if (name != "." && name != "..")
      children.push_back({opened, name, JoinPath(directory.path, name)});
  }
  if (errno != 0) FailSystem(directory.path, "list");
  return children;
}

void RemoveTree(const LocalPlace& place) {
  const auto found = place.Stat(AT_SYMLINK_NOFOLLOW);
  if (!found) return;
  if (found->IsDirectory()) {
    for (const LocalPlace& child : ChildrenOf(place, O_NOFOLLOW)) RemoveTree(child);
  }
  const int flags = found->IsDirectory() ? AT_REMOVEDIR : 0;
  if (unlinkat(place.start(), place.name.c_str(), flags) != 0 && errno != ENOENT) {
    FailSystem(place.path, "remove");
  }
}

class Local final : public Storage {
 public:
  void Bind(const std::string& path, const std::string& directory, std::string_view name) override {
    auto opened = std::make_shared<Descriptor>(
        LocalPlace{nullptr, directory, directory}.Open(O_PATH | O_DIRECTORY));
    const std::lock_guard lock(mutex_);
    bindings_[path] = {std::move(opened), std::string(name), path};
  }

  std::string Resolve(const std::string& path) override {
    std::error_code error;
    const fs::path absolute = fs::absolute(path, error);
    std::string resolved = error ? fs::path() : fs::weakly_canonical(absolute, error);
    if (error) FailSystem(path, "resolve the path", error.value());
    if (resolved.size() > 1 && resolved.ends_with('/')) resolved.pop_back();
    return resolved;
  }

  bool IsSymlink(const std::string& path) override {
    const auto found = PlaceOf(path).Stat(AT_SYMLINK_NOFOLLOW);
    return found && found->IsSymlink();
  }

  std::optional<Attributes> Stat(const std::string& path) override { return PlaceOf(path).Stat(); }

  std::vector<DirectoryEntry> List(const std::string& directory) override {
    std::vector<DirectoryEntry> entries;
    for (const LocalPlace& child : ChildrenOf(PlaceOf(directory))) {
      if (const auto attributes = child.Stat()) entries.push_back({child.name, *attributes});
    }
    std::sort(entries.begin(), entries.end(),
              [](const auto& a, const auto& b) { return a.name < b.name; });
    return entries;
  }

  std::shared_ptr<File> Open(const std::string& path) override {
    return gate_.Open(PlaceOf(path), O_RDONLY);
  }

  bool CanWrite(const std::string& path) override {
    const LocalPlace place = PlaceOf(path);
    return faccessat(place.start(), place.name.c_str(), W_OK, AT_EACCESS) == 0;
  }

  Space SpaceAt(const std::string& path) override {
    struct statvfs status{};
    if (fstatvfs(PlaceOf(path).Open(O_PATH).get(), &status) != 0) {
      FailSystem(path, "measure free space");
    }
    return {status.f_blocks * status.f_frsize, status.f_bavail * status.f_frsize};
  }

  bool IsOpenForWriting(const std::string& path) override {
    // The kernel refuses a read lease on such a file. NFS gives the same answer for any file that
    // the server has not delegated, so there it tells nothing.
    constexpr std::array<int64_t, 3> kNetworkFilesystems{0x6969, 0xff534d42, 0xfe534d42};
    if (gate_.IsClosed(PlaceOf(path))) return false;
    const Descriptor file = PlaceOf(path).Open(O_RDONLY);
    struct statfs filesystem{};
    if (fstatfs(file.get(), &filesystem) != 0 ||
        std::ranges::count(kNetworkFilesystems, filesystem.f_type) > 0) {
      return false;
    }
    return !TakeLease(file, F_RDLCK) && errno == EAGAIN;
  }

  void HoldBackOpeners(const std::string& path) override {
    if (!IsOpenForWriting(path)) gate_.Close(PlaceOf(path));
  }
  void LetOpenersIn() override { gate_.Release(); }

  WriterActivity WriterOf(const std::string& lock, const std::string& container) override {
    const WriterActivity writer = HolderOfLocalLock(PlaceOf(lock));
    return writer != WriterActivity::kNone ? writer : HolderOfMark(PlaceOf(container));
  }

  std::unique_ptr<WriterLock> TryLock(const std::string& path, const Ownership& owner,
                                      std::string_view note) override {
    return TryLocalLock(PlaceOf(std::string(DirectoryOf(path))), NameOf(path), owner, note);
  }

  std::shared_ptr<WritableFile> OpenForWriting(const std::string& path) override {
    return gate_.Open(PlaceOf(path), O_RDWR | O_NOFOLLOW);
  }

  std::shared_ptr<WritableFile> Create(const std::string& path, const Ownership& owner) override {
    Descriptor file = PlaceOf(path).Open(O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
    SetOwnership(file, owner);
    return std::make_shared<LocalFile>(std::move(file), path);
  }

  void MakeDirectory(const std::string& path, const Ownership& owner) override {
    const LocalPlace place = PlaceOf(path);
    if (mkdirat(place.start(), place.name.c_str(), S_IRWXU) != 0) FailSystem(path, "create");
    SetOwnership(place.Open(O_RDONLY | O_DIRECTORY | O_NOFOLLOW), owner);
  }

  void ChangeOwnership(const std::string& path, const Ownership& owner) override {
    SetOwnership(PlaceOf(path).Open(O_RDONLY | O_NOFOLLOW), owner);
  }

  void Rename(const std::string& from, const std::string& to) override {
    const LocalPlace source = PlaceOf(from);
    const LocalPlace target = PlaceOf(to);
    if (renameat(source.start(), source.name.c_str(), target.start(), target.name.c_str()) != 0) {
      FailSystem(to, "rename into place");
    }
  }

  void Remove(const std::string& path) override { RemoveTree(PlaceOf(path)); }

  void RemoveIfEmpty(const std::string& directory) override {
    const LocalPlace place = PlaceOf(directory);
    unlinkat(place.start(), place.name.c_str(), AT_REMOVEDIR);
  }

  void SyncDirectory(const std::string& path) override {
    if (fsync(PlaceOf(path).Open(O_RDONLY | O_DIRECTORY).get()) != 0) FailSystem(path, "sync");
  }

 private:
  // Starts from the nearest bound path, if there is one.
  LocalPlace PlaceOf(const std::string& path) {
    const std::lock_guard lock(mutex_);
    for (std::string_view above = path; !above.empty(); above = DirectoryOf(above)) {
      if (const auto bound = bindings_.find(above); bound != bindings_.end()) {
        const size_t rest = std::min(path.find_first_not_of('/', above.size()), path.size());
        return bound->second.Child(std::string_view(path).substr(rest));
      }
      if (above == "/") break;
    }
    return {nullptr, path, path};
  }

  LocalGate gate_;
  std::mutex mutex_;
  std::map<std::string, LocalPlace, std::less<>> bindings_;  // Guarded by mutex_.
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

}  // namespace seqfs
