#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/support/process.h"
#include "tests/support/scratch.h"

namespace seqfs::test {

// Whether mounts can be made; says so if not.
bool CanMount();
bool IsMounted(const std::string& point);

// Detaches whatever a failed test has left mounted at a path.
class MountGuard {
 public:
  explicit MountGuard(std::string point) : point_(std::move(point)) {}
  MountGuard(const MountGuard&) = delete;
  MountGuard& operator=(const MountGuard&) = delete;
  ~MountGuard();

 private:
  std::string point_;
};

// A real mount, whose daemon is our child.
class Mount {
 public:
  explicit Mount(const std::string& container, const std::vector<std::string>& options = {});

  [[nodiscard]] const std::string& path() const { return point_; }
  std::string operator/(const std::string& name) const { return point_ + '/' + name; }
  Process& daemon() { return *daemon_; }

  // Requires that all goes well. Returns the daemon's log.
  std::string Unmount();
  // Leaves a dead mount behind.
  void Kill();
  // A number from one of the daemon's files in /proc.
  uint64_t Counter(const std::string& file, const std::string& name);

 private:
  Scratch scratch_;
  std::string point_ = scratch_ / "mnt";
  MountGuard guard_{point_};
  std::optional<Process> daemon_;
};

// The regular files that a read-only mount shows.
Files ReadThroughMount(const std::string& container);

}  // namespace seqfs::test
