#include "fusefs/mount/mount_table.h"

#include <fcntl.h>
#include <mntent.h>
#include <spawn.h>
#include <sys/mount.h>
#include <sys/wait.h>

#include <array>
#include <filesystem>
#include <memory>

#include "container/base/descriptor.h"
#include "fusefs/support/fail.h"

namespace seqfs {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void FailBusy(const Mounted& mount) {
  Fail(EBUSY,
       "{0}: the mount is busy; leave it and close its files ('fuser -vm {0}' shows who "
       "uses it), then unmount again",
       mount.point);
}

// Only root may unmount directly; others ask libfuse's setuid helper.
void DetachWithHelper(const Mounted& mount) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) FailSystem(mount.point, "unmount");
  const Descriptor from_helper(ends[0]);
  Descriptor to_us(ends[1]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, to_us.get(), STDERR_FILENO);
  const std::array<const char*, 5> arguments{"fusermount3", "-u", "--", mount.point.c_str(),
                                             nullptr};
  pid_t helper = 0;
  const int error = posix_spawnp(&helper, arguments[0], &actions, nullptr,
                                 const_cast<char* const*>(arguments.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) FailSystem("fusermount3", "run it (is the fuse3 package installed?)", error);
  to_us = Descriptor();

  std::string said;
  for (char byte = 0; read(from_helper.get(), &byte, 1) == 1;) {
    if (byte != '\n') said.push_back(byte);
  }
  int status = 0;
  waitpid(helper, &status, 0);
  if (said.ends_with("busy")) FailBusy(mount);
  if (status != 0) Fail(EPERM, "{}: cannot unmount: {}", mount.point, said);
}

}  // namespace

std::vector<Mounted> ListMounts() {
  const std::unique_ptr<FILE, int (*)(FILE*)> table(setmntent("/proc/self/mounts", "re"),
                                                    endmntent);
  if (!table) FailSystem("/proc/self/mounts", "read");
  std::vector<Mounted> mounts;
  std::string line(65536, '\0');
  for (mntent entry{};
       getmntent_r(table.get(), &entry, line.data(), static_cast<int>(line.size())) != nullptr;) {
    if (std::string_view(entry.mnt_type) != "fuse.seqfs") continue;
    mounts.push_back({entry.mnt_fsname, entry.mnt_dir, hasmntopt(&entry, "rw") != nullptr});
  }
  return mounts;
}

std::string ResolveMountPoint(const std::string& path) {
  constexpr int kMaxLinks = 40;
  std::error_code error;
  fs::path point = fs::absolute(path, error);
  // The last component is only ever asked whether it is a link, which a dead mount is not.
  for (int links = 0; !error && links < kMaxLinks; ++links) {
    while (point.has_relative_path() && (!point.has_filename() || point.filename() == ".")) {
      point = point.parent_path();
    }
    const fs::path parent = fs::weakly_canonical(point.parent_path(), error);
    if (point.filename() == "..") return parent.parent_path();
    point = parent / point.filename();
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(point, not_a_link);
    if (!error && not_a_link) return point;
    point = parent / target;
  }
  FailSystem(path, "resolve the path", error ? error.value() : ELOOP);
}

std::optional<Mounted> FindMountAt(const std::string& point) {
  std::optional<Mounted> topmost;
  for (const Mounted& mount : ListMounts()) {
    if (mount.point == point) topmost = mount;
  }
  return topmost;
}

void Detach(const Mounted& mount) {
  if (umount2(mount.point.c_str(), UMOUNT_NOFOLLOW) == 0) return;
  if (errno == EBUSY) FailBusy(mount);
  if (errno != EPERM && errno != EACCES) FailSystem(mount.point, "unmount");
  DetachWithHelper(mount);
}

}  // namespace seqfs
