#include <absl/strings/str_split.h>

#include <deque>

#include "container/content.h"
#include "container/walk.h"
#include "fusefs/commands/commands.h"
#include "fusefs/support/fail.h"
#include "fusefs/terminal/failures.h"
#include "fusefs/terminal/output.h"

namespace seqfs {
namespace {

// Follows symbolic links, as long as they stay in the container.
HeldNode ResolveInside(Container& container, const std::string& path) {
  constexpr int kMaxLinks = 40;
  std::vector<HeldNode> trail;
  trail.push_back(FindPath(container, {}).value());
  std::deque<std::string> names = absl::StrSplit(path, '/');
  for (int links = 0; !names.empty();) {
    const std::string name = std::move(names.front());
    names.pop_front();
    if (name.empty() || name == ".") continue;
    if (name == "..") {
      trail.pop_back();
      if (trail.empty()) Fail(ENOENT, "{}: it leads out of the container", path);
      continue;
    }
    const bool is_directory = trail.back().attributes().IsDirectory();
    const auto found = is_directory ? container.Lookup(trail.back().id(), name) : std::nullopt;
    if (!found) FailNotInContainer(path);
    trail.emplace_back(container, *found);
    if (!found->attributes.IsSymlink()) continue;
    const std::string target = container.ReadLink(found->id);
    trail.pop_back();
    if (target.starts_with('/')) Fail(ENOENT, "{}: it leads out of the container", path);
    if (++links > kMaxLinks) FailSystem(path, "follow", ELOOP);
    const std::vector<std::string> more = absl::StrSplit(target, '/');
    names.insert(names.begin(), more.begin(), more.end());
  }
  return std::move(trail.back());
}

}  // namespace

ExitCode CatCommand::Run() const {
  Container opened(container);
  Failures failures;
  std::string buffer;
  for (const std::string& path : paths) {
    try {
      auto file = FindKey(opened, path);
      // A record that is shown as a directory has an empty value.
      if (file && file->attributes().IsDirectory()) continue;
      if (!file) file = ResolveInside(opened, path);
      if (file->attributes().IsDirectory()) Fail(EISDIR, "{}: a directory, not a file", path);
      if (!file->attributes().IsRegular()) Fail(EINVAL, "{}: not a regular file", path);
      ReadInPieces(opened, *file, path, buffer, Print);
    } catch (const Error& error) {
      if (std::ferror(stdout) != 0 || error.kind() == ErrorKind::kServer) throw;
      failures.Add(error);
    }
  }
  // A name that is not found may be among those that are lost.
  const bool is_in_doubt = opened.MayBeMixture() || (failures.any() && opened.MayLackFiles());
  return is_in_doubt ? ExitCode::kDamaged : failures.exit_code();
}

}  // namespace seqfs
