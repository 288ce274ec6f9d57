#pragma once

#include <sys/stat.h>

#include <compare>
#include <cstdint>
#include <ctime>

namespace seqfs {

struct Time {
  int64_t seconds = 0;
  uint32_t nanoseconds = 0;

  static Time From(const timespec& time) {
    return {time.tv_sec, static_cast<uint32_t>(time.tv_nsec)};
  }
  static Time Now() {
    timespec now{};
    clock_gettime(CLOCK_REALTIME, &now);
    return From(now);
  }
  [[nodiscard]] timespec ToTimespec() const { return {seconds, nanoseconds}; }
  auto operator<=>(const Time&) const = default;  // NOLINT(modernize-use-nullptr): false alarm
  static void Fields(auto& self, auto& archive) { archive(self.seconds, self.nanoseconds); }
};

// What stat(2) shows. `inode` never changes while a file exists, and hard links share it.
struct Attributes {
  uint64_t inode = 0;
  uint32_t mode = 0;
  uint32_t uid = 0;
  uint32_t gid = 0;
  uint32_t links = 1;
  uint64_t size = 0;
  uint64_t device = 0;
  Time atime{};
  Time mtime{};
  Time ctime{};

  [[nodiscard]] bool IsDirectory() const { return S_ISDIR(mode); }
  [[nodiscard]] bool IsRegular() const { return S_ISREG(mode); }
  [[nodiscard]] bool IsSymlink() const { return S_ISLNK(mode); }
  bool operator==(const Attributes&) const = default;
  static void Fields(auto& self, auto& archive) {
    archive(self.inode, self.mode, self.uid, self.gid, self.links, self.size, self.device,
            self.atime, self.mtime, self.ctime);
  }
};

}  // namespace seqfs
