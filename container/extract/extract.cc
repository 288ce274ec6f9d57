#include "container/extract.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "container/base/fail.h"
#include "container/extract/exporter.h"
#include "container/location.h"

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

// umask(2) tells the mask only by changing it, which would affect the program's other threads. If
// the mask cannot be found, any bit may be in it.
uint32_t ReadUmask() {
  std::ifstream status("/proc/thread-self/status");
  for (std::string line; std::getline(status, line);) {
    constexpr std::string_view kLabel = "Umask:";
    if (line.starts_with(kLabel)) return std::strtoul(line.c_str() + kLabel.size(), nullptr, 8);
  }
  return ACCESSPERMS;
}

}  // namespace

ExtractResult ExtractFiles(Container& container, const std::string& folder,
                           const ExtractOptions& options) {
  RequireLocal(folder);
  if ((ResolveLocalPath(folder) + '/').starts_with(container.path() + '/')) {
    Fail(EINVAL, "{}: it is part of the container; choose another folder", folder);
  }
  options.task.FailIfCancelled();
  std::error_code error;
  const bool is_new = std::filesystem::create_directories(folder, error);
  if (error) FailSystem(folder, "create", error.value());
  Descriptor root(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!root) FailSystem(folder, "open");
  const FolderWriter::Destination destination{std::move(root), folder, is_new, options.overwrite,
                                              ReadUmask()};
  return Export(container, DistinctPaths(options.paths), destination, options);
}

}  // namespace seqfs
