#include <algorithm>

#include "container/base/fail.h"
#include "container/storage/location.h"
#include "container/storage/storage.h"
#include "fusefs/commands/commands.h"
#include "fusefs/terminal/interruption.h"
#include "fusefs/transfer/exporter.h"

namespace seqfs {
namespace {

// Normal, and without those that are below another.
std::vector<std::string> DistinctPaths(const std::vector<std::string>& paths) {
  std::vector<std::string> prefixes;
  prefixes.reserve(paths.size());
  for (const std::string& path : paths) prefixes.push_back(NormalPath(path) + '/');
  std::sort(prefixes.begin(), prefixes.end());
  if (paths.empty() || std::binary_search(prefixes.begin(), prefixes.end(), "/")) return {""};
  std::vector<std::string> distinct;
  for (const std::string& prefix : prefixes) {
    if (distinct.empty() || !prefix.starts_with(distinct.back() + '/')) {
      distinct.push_back(prefix.substr(0, prefix.size() - 1));
    }
  }
  return distinct;
}

}  // namespace

ExitCode ExtractCommand::Run() const {
  RequireLocal(folder);
  Container opened(container);
  if ((LocalStorage()->Resolve(folder) + '/').starts_with(opened.path() + '/')) {
    Fail(EINVAL, "{}: it is part of the container; choose another folder", folder);
  }
  UnwindOnSignals();
  Failures failures;
  Export(opened, DistinctPaths(paths), folder, overwrite, failures);
  return opened.MayLackFiles() ? ExitCode::kDamaged : failures.exit_code();
}

}  // namespace seqfs
