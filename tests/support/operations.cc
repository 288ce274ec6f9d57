#include "tests/support/operations.h"

#include <fcntl.h>

#include <filesystem>

#include "container/base/fail.h"
#include "container/base/path.h"
#include "container/storage/local_storage.h"
#include "tests/support/library.h"

namespace seqfs::test {
namespace {

using Kind = Operation::Kind;

constexpr uint32_t kFileMode = S_IFREG | 0600;
constexpr uint32_t kDirectoryMode = S_IFDIR | 0700;

std::string RandomPath(Random& random, bool for_directory) {
  // "a.b" sorts between "a" and "a/b", and the others try what keys may hold.
  constexpr std::array kDirectories{"a", "b", "a.b"};
  constexpr std::array kNames{"x", "y.txt", "z~2", "\xff\n%00"};
  std::string path;
  for (uint64_t depth = random.Below(5) / 2; depth > 0; --depth)
    path = JoinPath(path, random.Pick(kDirectories));
  return JoinPath(
      path, for_directory != random.OneIn(12) ? random.Pick(kDirectories) : random.Pick(kNames));
}

std::string Line(const Attributes& attributes, const std::string& content) {
  constexpr int64_t kSetTimesEnd = 1'000'000'000;
  const Time time = attributes.mtime.seconds < kSetTimesEnd ? attributes.mtime : Time{};
  return fmt::format("{:06o} {} {}.{}|{}", attributes.mode,
                     attributes.IsDirectory() ? 1 : attributes.links, time.seconds,
                     time.nanoseconds, content);
}

Time TimeOf(const Operation& operation) {
  return {static_cast<int64_t>(operation.number) - 5,
          static_cast<uint32_t>(operation.number * 7919 % 1'000'000'000)};
}

uint32_t ModeOf(const Operation& operation) { return 0700 | (operation.number & 077); }

}  // namespace

Operation RandomOperation(Random& random, size_t largest) {
  constexpr std::array kLikely{Kind::kCreate, Kind::kCreate, Kind::kMakeDirectory, Kind::kWrite,
                               Kind::kWrite,  Kind::kWrite,  Kind::kRename};
  const Kind kind = random.OneIn(2)
                        ? random.Pick(kLikely)
                        : static_cast<Kind>(random.Below(static_cast<int>(Kind::kWriteOpen) + 1));
  const bool for_directory = kind == Kind::kMakeDirectory || kind == Kind::kRemoveDirectory ||
                             (kind == Kind::kRename && random.OneIn(3));
  const size_t scale = random.OneIn(25) ? largest : std::min<size_t>(largest, 3000);
  Operation operation{kind,
                      RandomPath(random, for_directory),
                      RandomPath(random, for_directory),
                      random.OneIn(3) ? 0 : random.Below(scale),
                      {}};
  if (kind == Kind::kWrite || kind == Kind::kWriteOpen) {
    operation.data = random.OneIn(2) ? random.Text(1 + random.Below(scale))
                                     : random.Noise(1 + random.Below(scale));
  }
  return operation;
}

Files RegularFilesOf(const State& state) {
  Files files;
  for (const auto& [path, line] : state) {
    if (line.starts_with("10") && !path.starts_with('#'))
      files[path] = line.substr(line.find('|') + 1);
  }
  return files;
}

int DirectorySubject::Apply(const Operation& operation) { return Call(operation) < 0 ? errno : 0; }

int DirectorySubject::Call(const Operation& operation) {
  const std::string path = JoinPath(root_, operation.path);
  const std::string other = JoinPath(root_, operation.other_path);
  Descriptor& slot = open_.at(operation.other_path.size() % open_.size());
  const auto write = [&](const Descriptor& file) {
    return static_cast<int>(pwrite(file.get(), operation.data.data(), operation.data.size(),
                                   static_cast<off_t>(operation.number)));
  };
  const auto open_regular = [&] {
    struct stat status{};
    if (lstat(path.c_str(), &status) != 0) return Descriptor();
    errno = EINVAL;
    return Descriptor(S_ISREG(status.st_mode) ? open(path.c_str(), O_RDWR | O_CLOEXEC) : -1);
  };
  const std::array<timespec, 2> times{TimeOf(operation).ToTimespec(),
                                      TimeOf(operation).ToTimespec()};
  switch (operation.kind) {
    case Kind::kCreate:
      return Descriptor(open(path.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kFileMode))
          .get();
    case Kind::kMakeDirectory:
      return mkdir(path.c_str(), kDirectoryMode);
    case Kind::kSymlink:
      return symlink("leads/nowhere", path.c_str());
    case Kind::kFifo:
      return mkfifo(path.c_str(), 0600);
    case Kind::kLink:
      return link(path.c_str(), other.c_str());
    case Kind::kRename:
      return rename(path.c_str(), other.c_str());
    case Kind::kRenameNoReplace:
      return renameat2(AT_FDCWD, path.c_str(), AT_FDCWD, other.c_str(), RENAME_NOREPLACE);
    case Kind::kUnlink:
      return unlink(path.c_str());
    case Kind::kRemoveDirectory:
      return rmdir(path.c_str());
    case Kind::kSetTime:
      return utimensat(AT_FDCWD, path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
    case Kind::kTruncate: {
      std::error_code ignored;
      errno = EINVAL;  // A container has no call that follows a link.
      if (std::filesystem::is_symlink(path, ignored)) return -1;
      return truncate(path.c_str(), static_cast<off_t>(operation.number));
    }
    case Kind::kWriteOpen:
      return write(slot);
    default:
      break;
  }
  Descriptor file = open_regular();
  if (!file) return -1;
  if (operation.kind == Kind::kWrite) return write(file);
  if (operation.kind == Kind::kChmod) return fchmod(file.get(), ModeOf(operation));
  slot = std::move(file);
  return 0;
}

State DirectorySubject::Describe() const {
  State state;
  struct stat status{};
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root_)) {
    if (lstat(entry.path().c_str(), &status) != 0) FailSystem(entry.path().string(), "stat");
    std::string content;
    if (S_ISREG(status.st_mode)) content = ReadFile(entry.path());
    if (S_ISLNK(status.st_mode)) content = std::filesystem::read_symlink(entry.path());
    state[entry.path().string().substr(root_.size() + 1)] = Line(AttributesOf(status), content);
  }
  for (size_t i = 0; i < open_.size(); ++i) {
    if (!open_.at(i)) continue;
    if (fstat(open_.at(i).get(), &status) != 0) FailSystem("an open file", "stat");
    std::string content(status.st_size, '\0');
    if (pread(open_.at(i).get(), content.data(), content.size(), 0) != status.st_size)
      FailSystem("an open file", "read");
    state[fmt::format("#{}", i)] = Line(AttributesOf(status), content);
  }
  return state;
}

// Walks a path as the kernel does before it asks a filesystem for anything else.
HeldNode ContainerSubject::Find(std::string_view path) {
  if (path.empty()) return {container_, {kRootNode, container_.Stat(kRootNode)}};
  const auto node = container_.Lookup(ParentOf(path).id(), NameOf(path));
  if (!node) Fail(ENOENT, "not there");
  return {container_, *node};
}

HeldNode ContainerSubject::ParentOf(std::string_view path) {
  HeldNode parent = Find(DirectoryOf(path));
  if (parent.attributes().IsSymlink()) Fail(ENOENT, "every link leads nowhere");
  if (!parent.attributes().IsDirectory()) Fail(ENOTDIR, "not a directory");
  return parent;
}

HeldNode ContainerSubject::FindRegular(std::string_view path) {
  HeldNode node = Find(path);
  if (!node.attributes().IsRegular()) Fail(EINVAL, "DirectorySubject does not open it either");
  return node;
}

void ContainerSubject::Link(const std::string& from, const std::string& to) {
  const HeldNode node = Find(from);
  const HeldNode parent = ParentOf(to);
  // Both this and the container's EPERM are true. POSIX allows either, and Linux looks here first.
  if (node.attributes().IsDirectory() && FindPath(container_, to)) Fail(EEXIST, "already exists");
  container_.Release(container_.Link(node.id(), parent.id(), NameOf(to)).id);
}

void ContainerSubject::Rename(const std::string& from, const std::string& to, bool may_replace) {
  const HeldNode parent = ParentOf(from);
  const HeldNode new_parent = ParentOf(to);
  // Likewise with the container's EISDIR, for a file that is to replace a directory above it.
  if (may_replace && from.starts_with(to + '/') && !Find(from).attributes().IsDirectory()) {
    Fail(ENOTEMPTY, "it holds the file");
  }
  container_.Rename(parent.id(), NameOf(from), new_parent.id(), NameOf(to), may_replace);
}

int ContainerSubject::Apply(const Operation& operation) {
  return ErrnoOf([&] { Call(operation); });
}

void ContainerSubject::Call(const Operation& operation) {
  auto& slot = open_.at(operation.other_path.size() % open_.size());
  const std::string_view name = NameOf(operation.path);
  const auto create = [&](const NewFile& file) {
    container_.Release(container_.Create(ParentOf(operation.path).id(), name, file).id);
  };
  switch (operation.kind) {
    case Kind::kCreate:
      return create({kFileMode});
    case Kind::kMakeDirectory:
      return create({kDirectoryMode});
    case Kind::kSymlink:
      return create({.mode = S_IFLNK | 0777, .target = "leads/nowhere"});
    case Kind::kFifo:
      return create({S_IFIFO | 0600});
    case Kind::kLink:
      return Link(operation.path, operation.other_path);
    case Kind::kRename:
    case Kind::kRenameNoReplace:
      return Rename(operation.path, operation.other_path, operation.kind == Kind::kRename);
    case Kind::kUnlink:
      return container_.Unlink(ParentOf(operation.path).id(), name);
    case Kind::kRemoveDirectory:
      return container_.RemoveDirectory(ParentOf(operation.path).id(), name);
    case Kind::kWrite:
      return container_.Write(FindRegular(operation.path).id(), operation.number, operation.data);
    case Kind::kTruncate:
      container_.SetAttributes(Find(operation.path).id(), {.size = operation.number});
      return;
    case Kind::kChmod:
      container_.SetAttributes(FindRegular(operation.path).id(), {.mode = ModeOf(operation)});
      return;
    case Kind::kSetTime:
      container_.SetAttributes(Find(operation.path).id(), {.mtime = TimeOf(operation)});
      return;
    case Kind::kOpen:
      slot = FindRegular(operation.path);
      return;
    case Kind::kWriteOpen:
      if (!slot) Fail(EBADF, "not open");
      return container_.Write(slot->id(), operation.number, operation.data);
  }
}

State ContainerSubject::DescribeNames() {
  State state;
  Walk(container_, [&](const std::string& path, const HeldNode& node) {
    std::string content;
    if (node.attributes().IsRegular()) content = ContentOf(container_, node);
    if (node.attributes().IsSymlink()) content = container_.ReadLink(node.id());
    state[path] = Line(node.attributes(), content);
  });
  return state;
}

State ContainerSubject::Describe() {
  State state = DescribeNames();
  for (size_t i = 0; i < open_.size(); ++i) {
    if (!open_.at(i)) continue;
    state[fmt::format("#{}", i)] =
        Line(container_.Stat(open_.at(i)->id()), ContentOf(container_, *open_.at(i)));
  }
  return state;
}

}  // namespace seqfs::test
