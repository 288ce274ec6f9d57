#include "fusefs/mount/mount_options.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_split.h>
#include <grp.h>
#include <pwd.h>

#include <array>
#include <charconv>

#include "container/base/fail.h"
#include "fusefs/terminal/sizes.h"

namespace seqfs {
namespace {

constexpr auto kForLibfuse = std::to_array<std::string_view>(
    {"allow_other", "allow_root", "auto_unmount", "debug", "exec", "noexec", "sync", "async",
     "dirsync", "context", "fscontext", "defcontext", "rootcontext"});

// Meant for mount(8), or always in force. mount.fuse adds "dev" and "suid" unasked.
constexpr auto kIgnored =
    std::to_array<std::string_view>({"defaults",    "auto",     "noauto",     "nofail",
                                     "_netdev",     "user",     "users",      "nouser",
                                     "owner",       "group",    "comment",    "dev",
                                     "nodev",       "suid",     "nosuid",     "default_permissions",
                                     "atime",       "noatime",  "nodiratime", "relatime",
                                     "strictatime", "lazytime", "nonempty"});

std::optional<uint32_t> ToNumber(std::string_view text, int base) {
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

uint32_t UserId(const std::string& text) {
  if (const auto number = ToNumber(text, 10)) return *number;
  if (const passwd* user = getpwnam(text.c_str())) return user->pw_uid;
  Fail(EINVAL, "-o uid={}: no such user; give a name or a number", text);
}

uint32_t GroupId(const std::string& text) {
  if (const auto number = ToNumber(text, 10)) return *number;
  if (const group* found = getgrnam(text.c_str())) return found->gr_gid;
  Fail(EINVAL, "-o gid={}: no such group; give a name or a number", text);
}

void Take(const std::string& option, MountOptions& options) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(option, absl::MaxSplits('=', 1));
  const auto& [name, value] = parts;
  if (option == "ro" || option == "rw") {
    options.read_only = option == "ro";
  } else if (name == "uid") {
    options.uid = UserId(value);
  } else if (name == "gid") {
    options.gid = GroupId(value);
  } else if (name == "umask") {
    options.umask = ToNumber(value, 8).value_or(UINT32_MAX);
    if (options.umask > 0777) Fail(EINVAL, "-o {}: write it in octal, as in umask=022", option);
  } else if (name == "cache_size") {
    options.cache_size = ParseSize(value);
  } else if (absl::c_linear_search(kForLibfuse, name)) {
    options.for_libfuse.push_back(option);
  } else if (!absl::c_linear_search(kIgnored, name) && !name.starts_with("x-") &&
             !name.starts_with("X-")) {
    Fail(EINVAL, "-o {}: unknown mount option; 'seqfs mount --help' lists them", option);
  }
}

}  // namespace

MountOptions MountOptions::Parse(const std::vector<std::string>& lists) {
  MountOptions options;
  for (const std::string& list : lists) {
    for (const auto option : absl::StrSplit(list, ',', absl::SkipWhitespace())) {
      Take(std::string(absl::StripAsciiWhitespace(option)), options);
    }
  }
  return options;
}

}  // namespace seqfs
