#pragma once

#include <absl/strings/ascii.h>

#include <cstdlib>
#include <filesystem>
#include <initializer_list>
#include <string>

namespace seqfs {

// The first of the variables that is set and not empty.
inline std::string FromEnvironment(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    std::string text(absl::StripAsciiWhitespace(value != nullptr ? value : ""));
    if (!text.empty()) return text;
  }
  return {};
}

// Absolute, since a daemon leaves its working directory.
inline std::string PathFromEnvironment(std::initializer_list<const char*> names) {
  const std::string path = FromEnvironment(names);
  return path.empty() ? path : std::filesystem::absolute(path).string();
}

}  // namespace seqfs
