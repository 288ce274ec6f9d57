#include "fusefs/mount/server.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <mutex>

#include "container/base/descriptor.h"
#include "container/base/observer.h"
#include "fusefs/mount/filesystem.h"
#include "fusefs/mount/request_loop.h"
#include "fusefs/support/fail.h"

namespace seqfs {
namespace {

using FuseSession = std::unique_ptr<fuse_session, void (*)(fuse_session*)>;

void LogForLibfuse(fuse_log_level /*level*/, const char* format, va_list arguments) {
  std::array<char, 1024> line{};
  std::vsnprintf(line.data(), line.size(), format, arguments);
  Log(std::string(absl::StripAsciiWhitespace(line.data())));
}

FuseSession NewSession(Filesystem& filesystem, const Container& container,
                       const MountOptions& options) {
  std::string list = "-odefault_permissions,nosuid,nodev,subtype=seqfs,fsname=" +
                     absl::StrReplaceAll(container.path(), {{"\\", "\\\\"}, {",", "\\,"}});
  if (!container.WhyReadOnly().empty()) list += ",ro";
  for (const std::string& option : options.for_libfuse) list += "," + option;
  std::string program = "seqfs";
  std::array<char*, 2> words{program.data(), list.data()};
  fuse_args arguments = FUSE_ARGS_INIT(static_cast<int>(words.size()), words.data());
  const fuse_lowlevel_ops operations = Filesystem::Operations();
  FuseSession session(fuse_session_new(&arguments, &operations, sizeof operations, &filesystem),
                      fuse_session_destroy);
  fuse_opt_free_args(&arguments);
  if (!session) Fail(EINVAL, "libfuse does not take the mount options; see the line above");
  return session;
}

// For auto_unmount, fusermount3 waits for our end of a socket to close, and then unmounts only if
// the mount is dead already. Linux releases a killed process's files from the highest number down,
// and the socket's is just above the device's. With this copy open, the device goes first.
Descriptor DeviceAboveSocket(fuse_session* session) {
  constexpr int kPastTheSocket = 32;
  const int device = fuse_session_fd(session);
  return Descriptor(fcntl(device, F_DUPFD_CLOEXEC, device + kPastTheSocket));
}

}  // namespace

void CheckFuseDevice() {
  if (eaccess("/dev/fuse", R_OK | W_OK) == 0) return;
  if (errno != ENOENT) {
    Fail(EACCES, "/dev/fuse: no permission to use it; run as root, or have it made mode 0666");
  }
  Fail(ENODEV,
       "/dev/fuse: missing, so nothing can be mounted; run 'modprobe fuse', or in Docker "
       "add '--device /dev/fuse --cap-add SYS_ADMIN'");
}

void ServeMount(Container& container, const std::string& point, const MountOptions& options,
                const std::function<void()>& on_mounted) {
  fuse_set_log_func(LogForLibfuse);
  RequestLoop::BlockSignals();
  Filesystem filesystem(container, options);
  const FuseSession session = NewSession(filesystem, container, options);
  if (fuse_session_mount(session.get(), point.c_str()) != 0) {
    Fail(EPERM, "{}: cannot mount there; see the line above", point);
  }
  // Nothing waits for a daemon at unmount, so the next command may be a copy or a job. This has to
  // come before it.
  std::once_flag once;
  const auto announce_end = [&] {
    std::call_once(once, [&] {
      if (filesystem.at_exit() == Control::kCommitAtExit) container.AnnounceCommit();
      container.MarkFinishing();
    });
  };
  {
    const absl::Cleanup unmount = [&] {
      announce_end();
      filesystem.Stop();
      fuse_session_unmount(session.get());
    };
    const Descriptor device =
        options.unmounts_automatically ? DeviceAboveSocket(session.get()) : Descriptor();
    RequestLoop loop(session.get(), announce_end);
    on_mounted();
    filesystem.Start(session.get(), point);
    loop.Run([&] { filesystem.housekeeper().StopNotices(); });
  }
  if (filesystem.at_exit() == Control::kDiscardAtExit) return container.Discard();
  if (filesystem.at_exit() == Control::kKeepJournalAtExit) return;
  try {
    container.Commit();
  } catch (const Error&) {
    container.Sync();
    throw;
  }
}

}  // namespace seqfs
