#include "fusefs/mount/mount_options.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <array>
#include <charconv>

#include "fusefs/support/fail.h"
#include "fusefs/terminal/sizes.h"

namespace seqfs {
namespace {

struct FlagOption {
  std::string_view on;
  std::string_view off;
  uint64_t flag;
};

constexpr auto kFlagOptions =
    std::to_array<FlagOption>({{"noexec", "exec", MS_NOEXEC},
                               {"sync", "async", MS_SYNCHRONOUS},
                               {"dirsync", "nodirsync", MS_DIRSYNC},
                               {"noatime", "atime", MS_NOATIME},
                               {"nodiratime", "diratime", MS_NODIRATIME},
                               {"relatime", "norelatime", MS_RELATIME},
                               {"strictatime", "nostrictatime", MS_STRICTATIME},
                               {"lazytime", "nolazytime", MS_LAZYTIME},
                               {"nosymfollow", "symfollow", MS_NOSYMFOLLOW}});

constexpr auto kForLibfuse =
    std::to_array<std::string_view>({"allow_other", "allow_root", "auto_unmount", "debug"});

constexpr auto kForSelinux =
    std::to_array<std::string_view>({"context", "fscontext", "defcontext", "rootcontext"});

// These are meant for mount(8), are always in force, or mean nothing to FUSE. mount.fuse adds "dev"
// and "suid" unasked, and for a remount mount(8) repeats all that the kernel lists for the mount.
constexpr auto kIgnored = std::to_array<std::string_view>(
    {"defaults",   "auto",    "noauto",  "nofail",  "_netdev", "user",     "nouser",
     "users",      "nousers", "owner",   "noowner", "group",   "nogroup",  "comment",
     "helper",     "uhelper", "dev",     "nodev",   "suid",    "nosuid",   "iversion",
     "noiversion", "mand",    "nomand",  "silent",  "loud",    "seclabel", "default_permissions",
     "nonempty",   "user_id", "group_id"});

// A comma between double quotes, as in an SELinux context, does not end an option.
std::vector<std::string> SplitOptions(std::string_view list) {
  std::vector<std::string> options(1);
  bool is_quoted = false;
  for (const char letter : list) {
    if (letter == '"') is_quoted = !is_quoted;
    if (letter == ',' && !is_quoted) {
      options.emplace_back();
    } else {
      options.back().push_back(letter);
    }
  }
  if (is_quoted) Fail(EINVAL, "-o {}: a closing quote is missing", options.back());
  return options;
}

// Returns false if the option is no flag.
bool TakeFlag(std::string_view option, uint64_t& flags) {
  for (const FlagOption& known : kFlagOptions) {
    if (option != known.on && option != known.off) continue;
    flags = option == known.on ? flags | known.flag : flags & ~known.flag;
    return true;
  }
  return false;
}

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
  } else if (option == "remount") {
    options.is_remount = true;
  } else if (name == "uid") {
    options.uid = UserId(value);
  } else if (name == "gid") {
    options.gid = GroupId(value);
  } else if (name == "umask") {
    options.umask = ToNumber(value, 8).value_or(UINT32_MAX);
    if (options.umask > 0777) Fail(EINVAL, "-o {}: write it in octal, as in umask=022", option);
  } else if (name == "cache_size") {
    options.cache_size = ParseSize(value);
  } else if (absl::c_linear_search(kForLibfuse, option)) {
    options.allows_root |= option == "allow_root";
    options.unmounts_automatically |= option == "auto_unmount";
    options.for_libfuse.push_back(option);
  } else if (absl::c_linear_search(kForSelinux, name)) {
    // A kernel without SELinux refuses these, so mount(8) drops them too.
    if (access("/sys/fs/selinux/enforce", F_OK) != 0) return;
    options.for_libfuse.push_back(absl::StrReplaceAll(option, {{"\\", "\\\\"}, {",", "\\,"}}));
  } else if (!TakeFlag(option, options.flags) && !absl::c_linear_search(kIgnored, name) &&
             !name.starts_with("x-") && !name.starts_with("X-")) {
    Fail(EINVAL, "-o {}: unknown mount option; 'seqfs mount --help' lists them", option);
  }
}

}  // namespace

MountOptions MountOptions::Parse(const std::vector<std::string>& lists) {
  MountOptions options;
  for (const std::string& list : lists) {
    for (std::string& option : SplitOptions(list)) {
      absl::StripAsciiWhitespace(&option);
      if (!option.empty()) Take(option, options);
    }
  }
  for (const FlagOption& known : kFlagOptions) {
    if ((options.flags & known.flag & kFlagsOfLibfuse) != 0)
      options.for_libfuse.emplace_back(known.on);
  }
  return options;
}

}  // namespace seqfs
