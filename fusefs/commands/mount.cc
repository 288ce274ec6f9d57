#include <fcntl.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

#include <array>
#include <filesystem>

#include "container/base/descriptor.h"
#include "container/location.h"
#include "fusefs/commands/commands.h"
#include "fusefs/mount/control.h"
#include "fusefs/mount/remount.h"
#include "fusefs/mount/server.h"
#include "fusefs/support/fail.h"
#include "fusefs/terminal/messages.h"

namespace seqfs {
namespace {

namespace fs = std::filesystem;

bool Contains(const std::string& outer, const std::string& inner) {
  return inner == outer || inner.starts_with(outer == "/" ? outer : outer + '/');
}

void CheckMountPoint(const std::string& point, const std::string& container) {
  if (const auto mounted = FindMountAt(point)) {
    Fail(EBUSY,
         "{0}: {1} is already mounted there, or was until its daemon died; run 'seqfs unmount {0}' "
         "first",
         point, mounted->container);
  }
  // The daemon would end up waiting for itself.
  if (Contains(point, container) || Contains(container, point)) {
    Fail(EINVAL, "{}: the mount point and the container overlap; mount it somewhere else", point);
  }
  const auto found = StatLocalPath(point);
  if (found && !found->IsDirectory()) {
    Fail(ENOTDIR, "{}: not a folder; name the container first, then the folder to mount it on",
         point);
  }
}

void LeaveTerminal() {
  setsid();
  if (chdir("/") != 0) FailSystem("/", "enter");
  const Descriptor nothing(open("/dev/null", O_RDWR));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing.get(), stream);
  ReportToSyslog();
}

// The daemon has said why, if it ends before it is ready.
ExitCode AwaitDaemon(pid_t daemon, const Descriptor& ready, const std::string& point) {
  char byte = 0;
  if (TEMP_FAILURE_RETRY(read(ready.get(), &byte, 1)) == 1) {
    struct statvfs status{};
    if (statvfs(point.c_str(), &status) != 0) FailSystem(point, "get an answer from the mount");
    return ExitCode::kSuccess;
  }
  int status = 0;
  waitpid(daemon, &status, 0);
  if (!WIFEXITED(status)) Fail(EIO, "the daemon was killed by signal {}", WTERMSIG(status));
  return static_cast<ExitCode>(WEXITSTATUS(status));
}

}  // namespace

ExitCode MountCommand::Run() const {
  const MountOptions options = MountOptions::Parse(option_lists);
  const std::string resolved = ResolveMountPoint(point);
  if (IsUrl(point)) Fail(EINVAL, "name the container first, then the folder to mount it on");
  if (options.is_remount) {
    Remount(resolved, options);
    return ExitCode::kSuccess;
  }
  CheckMountPoint(resolved,
                  IsUrl(container) ? WithoutSecrets(container) : ResolveLocalPath(container));
  if (create && HasHiddenFolder(resolved)) {
    Fail(EINVAL, "{}: the mount point is a container; name the container first", point);
  }
  CheckFuseDevice();
  OpenOptions open{.access = options.read_only ? Access::kRead : Access::kWriteIfPossible};
  if (create) open.create = create_options;
  if (create) LetMountFollowMove(container);
  open.mount_point = resolved;
  open.cache_size = options.cache_size.value_or(open.cache_size);

  const auto serve = [&](const std::function<void()>& on_mounted) {
    Container opened(container, open);
    CheckMountPoint(resolved, opened.path());
    std::error_code error;
    if (fs::create_directories(resolved, error); error) FailSystem(point, "create", error.value());
    ServeMount(opened, resolved, options, [&] {
      CompleteMountFlags(resolved, options, opened.WhyReadOnly().empty());
      on_mounted();
    });
    return ExitCode::kSuccess;
  };
  if (foreground) return serve([] {});

  // The daemon must not keep the caller's pipes and locks open.
  closefrom(STDERR_FILENO + 1);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) FailSystem("the daemon", "start");
  const Descriptor ready(ends[0]);
  Descriptor tell_ready(ends[1]);
  const pid_t daemon = fork();
  if (daemon < 0) FailSystem("the daemon", "start");
  if (daemon > 0) {
    tell_ready = Descriptor();
    return AwaitDaemon(daemon, ready, resolved);
  }
  return serve([&] {
    LeaveTerminal();
    if (write(tell_ready.get(), "", 1) != 1) FailSystem("the daemon", "report that it is ready");
  });
}

}  // namespace seqfs
