#pragma once

// The spelling of URLs that are sent to a server.

#include <map>
#include <string>
#include <string_view>

namespace seqfs {

// Sorted by name, as a signature needs them. Not encoded.
using Query = std::map<std::string, std::string>;

// Leaves only slashes, and the characters that never have a meaning.
std::string EncodePath(std::string_view path);
std::string PercentDecode(std::string_view text);
std::string EncodeQuery(const Query& query);
Query DecodeQuery(std::string_view text);

// Where a request goes.
struct Origin {
  // Throws unless it is a sound http or https URL.
  static Origin Of(const std::string& url);
  bool operator==(const Origin&) const = default;

  bool is_secure = false;
  std::string host;
  std::string port;
};

}  // namespace seqfs
