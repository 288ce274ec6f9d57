#include "tests/support/mount.h"

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <fstream>
#include <sstream>
#include <thread>

namespace seqfs::test {
namespace {

std::string ReadProcFile(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

}  // namespace

bool CanMount() { return Needs(access("/dev/fuse", R_OK | W_OK) == 0, "access to /dev/fuse"); }

bool IsMounted(const std::string& point) {
  return Contains(ReadProcFile("/proc/self/mounts"), ' ' + point + ' ');
}

MountGuard::~MountGuard() {
  if (!IsMounted(point_)) return;
  if (geteuid() == 0) {
    Process({"umount", "--lazy", "--internal-only", "--no-canonicalize", point_}).Wait();
  } else {
    Process({"fusermount3", "-uz", point_}).Wait();
  }
}

Mount::Mount(const std::string& container, const std::vector<std::string>& options) {
  std::vector<std::string> arguments{Program(), "mount", "-f", container, point_};
  arguments.insert(arguments.end(), options.begin(), options.end());
  daemon_.emplace(arguments);
  const std::string status = "/proc/" + std::to_string(daemon_->id()) + "/status";
  while (!IsMounted(point_)) {
    if (Contains(ReadProcFile(status), "zombie")) FAIL("cannot mount: ", daemon_->Wait().err);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

std::string Mount::Unmount() {
  REQUIRE_SUCCESS(Seqfs({"unmount", point_}));
  const Outcome daemon = daemon_->Wait();
  REQUIRE_MESSAGE(daemon.status == 0, daemon.err);
  return daemon.err;
}

void Mount::Kill() {
  daemon_->Signal(SIGKILL);
  daemon_->Wait();
}

uint64_t Mount::Counter(const std::string& file, const std::string& name) {
  const std::string text = ReadProcFile("/proc/" + std::to_string(daemon_->id()) + '/' + file);
  const size_t at = text.find(name + ':');
  REQUIRE(at != std::string::npos);
  return std::stoull(text.substr(at + name.size() + 1));
}

Files ReadThroughMount(const std::string& container) {
  Mount mount(container, {"-o", "ro"});
  Files files = ReadFiles(mount.path());
  mount.Unmount();
  return files;
}

}  // namespace seqfs::test
