#include "container/extract/folder_writer.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>

#include <array>

#include "container/base/fail.h"
#include "container/base/hash.h"
#include "container/base/path.h"
#include "container/content.h"

namespace seqfs {
namespace {

// Even with a writer on each of many cores, this fits the usual limit of 1,024 open files.
constexpr size_t kMaxOpenFolders = 48;

bool RestoresOwners() {
  static const bool is_root = geteuid() == 0;
  return is_root;
}

// Looking is much cheaper than changing.
bool GiveOwner(int file, const Attributes& attributes) {
  struct stat now{};
  return (fstat(file, &now) == 0 && now.st_uid == attributes.uid && now.st_gid == attributes.gid) ||
         fchown(file, attributes.uid, attributes.gid) == 0;
}

std::array<timespec, 2> TimesOf(const Attributes& attributes) {
  return {attributes.atime.ToTimespec(), attributes.mtime.ToTimespec()};
}

HeldNode ChildOf(Container& container, const HeldNode& parent, std::string_view path) {
  const auto child = container.Lookup(parent.id(), NameOf(path));
  if (!child) Fail(ESTALE, "{}: no longer in the container", path);
  return {container, *child};
}

}  // namespace

FolderWriter::FolderWriter(Container& container, const Destination& destination,
                           const TaskOptions& task)
    : container_(container),
      destination_(destination),
      task_(task),
      folders_(
          Descriptor(fcntl(destination.root.get(), F_DUPFD_CLOEXEC, 0)),
          [this](const Descriptor& parent, std::string_view path) {
            Descriptor folder(openat(parent.get(), std::string(NameOf(path)).c_str(),
                                     O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
            if (!folder) FailAt(path, "enter");
            return folder;
          },
          kMaxOpenFolders),
      nodes_(FindPath(container, {}).value(), [this](const HeldNode& parent, auto path) {
        return ChildOf(container_, parent, path);
      }) {}

void FolderWriter::FailAt(std::string_view path, std::string_view action) const {
  const int code = errno;
  const std::string full = JoinPath(destination_.path, path);
  if (code == EEXIST) Fail(code, "{}: already exists; --overwrite replaces it", full);
  FailSystem(full, action, code);
}

// Calls `change_mode` if the umask has taken bits from a file that was made with `mode`.
void FolderWriter::UndoUmask(std::string_view path, uint32_t mode,
                             absl::FunctionRef<int()> change_mode) const {
  if ((mode & destination_.umask) == 0 || change_mode() == 0) return;
  // A filesystem that keeps no modes, such as FAT, would have ignored those bits anyway.
  if (errno != EPERM && errno != ENOTSUP && errno != ENOSYS) FailAt(path, "set the mode");
}

// Returns false with errno set.
bool FolderWriter::MakePrivateDirectory(int parent, const std::string& path) const {
  const std::string name(NameOf(path));
  if (mkdirat(parent, name.c_str(), S_IRWXU) != 0) return false;
  UndoUmask(path, S_IRWXU,
            [&] { return fchmodat(parent, name.c_str(), S_IRWXU, AT_SYMLINK_NOFOLLOW); });
  return true;
}

bool FolderWriter::MakeDirectory(const std::string& path) {
  const int parent = folders_.Open(DirectoryOf(path)).get();
  const std::string name(NameOf(path));
  if (MakePrivateDirectory(parent, path)) return true;
  struct stat found{};
  if (errno == EEXIST && fstatat(parent, name.c_str(), &found, AT_SYMLINK_NOFOLLOW) == 0) {
    if (S_ISDIR(found.st_mode)) return false;
    if (destination_.overwrite && unlinkat(parent, name.c_str(), 0) == 0 &&
        MakePrivateDirectory(parent, path)) {
      return true;
    }
  }
  FailAt(path, "create");
}

void FolderWriter::FinishDirectory(const Walked& directory) {
  SetAttributes(directory, folders_.Open(directory.path).get(), UINT32_MAX);
}

void FolderWriter::SetAttributes(const Walked& file, int opened, uint32_t mode_now) const {
  const Attributes& attributes = file.attributes;
  // Even root may be refused, by a user namespace or by the filesystem.
  const bool has_owner =
      RestoresOwners() ? GiveOwner(opened, attributes) : attributes.uid == geteuid();
  uint32_t mode = attributes.mode & ALLPERMS;
  if (attributes.IsRegular()) {  // It must not come to run as somebody else.
    if (!has_owner) mode &= ~(S_ISUID | S_ISGID);
    if (!RestoresOwners() && attributes.gid != getegid()) mode &= ~S_ISGID;
  }
  if (mode != mode_now && fchmod(opened, mode) != 0) FailAt(file.path, "set the mode");
  if (futimens(opened, TimesOf(attributes).data()) != 0) FailAt(file.path, "set the times");
}

void FolderWriter::Place(const std::string& path, Make make, Complete complete) {
  const int directory = folders_.Open(DirectoryOf(path)).get();
  const std::string final_name(NameOf(path));
  std::string name = final_name;
  if (!make(directory, name.c_str())) {
    if (errno != EEXIST || !destination_.overwrite) FailAt(path, "create");
    name = fmt::format(".seqfs-{:016x}", RandomNumber());
    if (!make(directory, name.c_str())) FailAt(path, "replace");
  }
  absl::Cleanup remove = [&] { unlinkat(directory, name.c_str(), 0); };
  complete(directory, name.c_str());
  if (name != final_name && renameat(directory, name.c_str(), directory, final_name.c_str()) != 0) {
    FailAt(path, "replace");
  }
  std::move(remove).Cancel();
}

void FolderWriter::WriteRegular(const Walked& file) {
  const HeldNode node = ChildOf(container_, nodes_.Open(DirectoryOf(file.path)), file.path);
  const uint32_t mode = file.attributes.mode & ACCESSPERMS;
  Descriptor opened;
  const auto create = [&](int directory, const char* name) {
    opened = Descriptor(openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    return static_cast<bool>(opened);
  };
  Place(file.path, create, [&](int, const char*) {
    UndoUmask(file.path, mode, [&] { return fchmod(opened.get(), mode); });
    ReadInPieces(container_, node, file.path, buffer_, [&](std::string_view piece) {
      task_.FailIfCancelled();
      while (!piece.empty()) {
        const ssize_t count = TEMP_FAILURE_RETRY(write(opened.get(), piece.data(), piece.size()));
        if (count < 0) FailAt(file.path, "write");
        piece.remove_prefix(count);
      }
    });
    SetAttributes(file, opened.get(), mode);
    // NFS and many FUSE filesystems report a failed write only now.
    if (!opened.Close()) FailAt(file.path, "write");
  });
}

void FolderWriter::WriteSpecial(const Walked& file) {
  const Attributes& attributes = file.attributes;
  const auto create = [&](int directory, const char* name) {
    if (attributes.IsSymlink()) return symlinkat(file.target.c_str(), directory, name) == 0;
    return mknodat(directory, name, attributes.mode, attributes.device) == 0;
  };
  Place(file.path, create, [&](int directory, const char* name) {
    if (!attributes.IsSymlink()) {
      const uint32_t mode = attributes.mode & ALLPERMS;
      UndoUmask(file.path, mode,
                [&] { return fchmodat(directory, name, mode, AT_SYMLINK_NOFOLLOW); });
    }
    if (RestoresOwners()) {
      std::ignore = fchownat(directory, name, attributes.uid, attributes.gid, AT_SYMLINK_NOFOLLOW);
    }
    if (utimensat(directory, name, TimesOf(attributes).data(), AT_SYMLINK_NOFOLLOW) != 0) {
      FailAt(file.path, "set the times");
    }
  });
}

void FolderWriter::Write(const Walked& file) {
  file.attributes.IsRegular() ? WriteRegular(file) : WriteSpecial(file);
}

bool FolderWriter::Link(const std::string& path, const std::string& existing) {
  const Descriptor from(fcntl(folders_.Open(DirectoryOf(existing)).get(), F_DUPFD_CLOEXEC, 0));
  const std::string from_name(NameOf(existing));
  const auto link = [&](int directory, const char* name) {
    return linkat(from.get(), from_name.c_str(), directory, name, 0) == 0;
  };
  try {
    Place(path, link, [](int, const char*) {});
    return true;
  } catch (const Error& error) {
    if (error.code() != EPERM && error.code() != EMLINK && error.code() != EXDEV) throw;
    return false;
  }
}

}  // namespace seqfs
