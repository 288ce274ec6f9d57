#include "container/remote/url.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <curl/curl.h>

#include <memory>

#include "container/base/fail.h"

namespace seqfs {
namespace {

using CurlText = std::unique_ptr<char, void (*)(void*)>;

std::string PercentEncode(std::string_view text) {
  if (text.empty()) return {};  // To libcurl, a length of 0 means "up to the NUL".
  return CurlText(curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free)
      .get();
}

}  // namespace

std::string EncodePath(std::string_view path) {
  return absl::StrReplaceAll(PercentEncode(path), {{"%2F", "/"}});
}

std::string PercentDecode(std::string_view text) {
  if (text.empty()) return {};
  int size = 0;
  const CurlText plain(
      curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), &size), curl_free);
  return {plain.get(), static_cast<size_t>(size)};
}

std::string EncodeQuery(const Query& query) {
  std::string text;
  for (const auto& [name, value] : query) {
    if (!text.empty()) text += '&';
    text += PercentEncode(name) + '=' + PercentEncode(value);
  }
  return text;
}

Query DecodeQuery(std::string_view text) {
  Query query;
  const std::string whole(text);
  for (const auto field : absl::StrSplit(whole, '&', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> pair = absl::StrSplit(field, absl::MaxSplits('=', 1));
    query[PercentDecode(pair.first)] = PercentDecode(pair.second);
  }
  return query;
}

Origin Origin::Of(const std::string& url) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  const CURLUcode result = curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0);
  if (result != CURLUE_OK) Fail(EINVAL, "not a valid URL: {}", curl_url_strerror(result));
  const auto piece = [&](CURLUPart part) {
    char* text = nullptr;
    curl_url_get(parsed.get(), part, &text, CURLU_DEFAULT_PORT);
    const CurlText owned(text, curl_free);
    return absl::AsciiStrToLower(text != nullptr ? text : "");
  };
  const std::string scheme = piece(CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") Fail(EINVAL, "not an http or https URL");
  return {scheme == "https", piece(CURLUPART_HOST), piece(CURLUPART_PORT)};
}

}  // namespace seqfs
