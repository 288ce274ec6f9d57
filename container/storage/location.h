#pragma once

#include <string>
#include <string_view>

#include "container/location.h"

namespace seqfs {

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

}  // namespace seqfs
