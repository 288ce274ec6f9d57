#include "container/storage/location.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "container/base/fail.h"

namespace seqfs {

bool IsUrl(std::string_view location) {
  const size_t end = location.find("://");
  return end != std::string_view::npos && end > 0 &&
         std::all_of(location.begin(), location.begin() + end,
                     [](char letter) { return absl::ascii_isalnum(letter) || letter == '+'; });
}

UrlParts::UrlParts(std::string_view url)
    : scheme(absl::AsciiStrToLower(std::string(url.substr(0, url.find(':'))))) {
  url.remove_prefix(scheme.size() + 3);
  const bool has_queries = !scheme.starts_with("s3");
  const auto authority_end = [&] { return url.find_first_of(has_queries ? "/?" : "/"); };
  size_t at = url.substr(0, authority_end()).rfind('@');
  // A password with a slash in it, as AWS secrets have, shows by a port that is no number.
  const std::string_view start = url.substr(0, authority_end());
  const size_t colon = start.rfind(':');
  if (at == std::string_view::npos && colon != std::string_view::npos && !start.ends_with(']') &&
      (!has_queries || start.find_first_not_of("0123456789", colon + 1) != std::string::npos)) {
    at = url.find('@');
  }
  if (at != std::string_view::npos) {
    user_info = url.substr(0, at);
    url.remove_prefix(at + 1);
  }
  authority = url.substr(0, authority_end());
  url.remove_prefix(authority.size());
  path = url.substr(0, has_queries ? url.find('?') : url.size());
  if (path.size() < url.size()) query = url.substr(path.size() + 1);
}

std::string WithoutSecrets(std::string_view location) {
  if (!IsUrl(location)) return std::string(location);
  const UrlParts url(location);
  return url.scheme + "://" + url.authority + url.path;
}

std::string HowToRepair(std::string_view location) {
  return IsUrl(location) ? "download it, and run 'seqfs check --repair' on the copy"
                         : fmt::format("run 'seqfs check --repair {}'", location);
}

void RequireLocal(std::string_view location) {
  if (!IsUrl(location)) return;
  Fail(EROFS, "{}: a URL is read-only; write to a local path, and upload the result",
       WithoutSecrets(location));
}

}  // namespace seqfs
