#pragma once

// Paths as plain strings, for storage and for the tree inside a container. The tree's root is "".

#include <string>
#include <string_view>

namespace seqfs {

inline std::string JoinPath(std::string_view directory, std::string_view name) {
  std::string path;
  path.reserve(directory.size() + 1 + name.size());
  path.append(directory);
  if (!directory.empty() && !name.empty() && !directory.ends_with('/')) path.push_back('/');
  return path.append(name);
}

inline std::string_view DirectoryOf(std::string_view path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return {};
  return path.substr(0, slash == 0 ? 1 : slash);
}

inline std::string_view NameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace seqfs
