#pragma once

// A location is how users name a container: a local path, or a URL.

#include <string>
#include <string_view>

namespace seqfs {

bool IsUrl(std::string_view location);

// The pieces of a URL, as they were typed.
struct UrlParts {
  explicit UrlParts(std::string_view url);

  std::string scheme;  // In lower case.
  std::string user_info;
  std::string authority;
  std::string path;  // Empty, or starts with a slash.
  // Without the question mark. In an S3 key, that is a character like any other.
  std::string query;
};

// Safe to show: without a URL's user, password and query.
std::string WithoutSecrets(std::string_view location);

// Advice for a damaged container.
std::string HowToRepair(std::string_view location);

// Throws Error(EROFS) for a URL.
void RequireLocal(std::string_view location);

}  // namespace seqfs
