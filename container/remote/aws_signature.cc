#include "container/remote/aws_signature.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <array>
#include <map>

#include "container/base/fail.h"
#include "container/remote/url.h"
#include "container/storage/location.h"

namespace seqfs {
namespace {

const unsigned char* Unsigned(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

// `compute` is one of OpenSSL's calls, which fill a buffer and return null on failure.
std::string DigestBy(auto compute) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (compute(digest.data()) == nullptr) Fail(EIO, "OpenSSL has no SHA-256 to sign a request with");
  return {digest.begin(), digest.end()};
}

std::string Sha256InHex(std::string_view bytes) {
  return absl::BytesToHexString(
      DigestBy([&](unsigned char* out) { return SHA256(Unsigned(bytes), bytes.size(), out); }));
}

std::string Hmac(std::string_view key, std::string_view bytes) {
  return DigestBy([&](unsigned char* out) {
    return HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), Unsigned(bytes),
                bytes.size(), out, nullptr);
  });
}

std::string AmazonTime(std::time_t now) {
  std::tm fields{};
  std::array<char, 32> text{};
  return {text.data(),
          std::strftime(text.data(), text.size(), "%Y%m%dT%H%M%SZ", gmtime_r(&now, &fields))};
}

// A proxy may drop a port that is the default, so that one is neither sent nor signed.
std::string HostHeaderFor(const std::string& url) {
  const Origin origin = Origin::Of(url);
  const bool is_default = origin.port == (origin.is_secure ? "443" : "80");
  return "Host: " + origin.host + (is_default ? "" : ':' + origin.port);
}

}  // namespace

std::vector<std::string> SignedForS3(const std::string& url, std::vector<std::string> headers,
                                     const AwsKeys& keys, const std::string& region,
                                     std::time_t now) {
  const std::string time = AmazonTime(now);
  const std::string payload_hash = Sha256InHex("");
  headers.insert(headers.end(), {HostHeaderFor(url), "x-amz-content-sha256: " + payload_hash,
                                 "x-amz-date: " + time});
  if (!keys.session_token.empty()) headers.push_back("x-amz-security-token: " + keys.session_token);

  std::map<std::string, std::string> sorted;
  for (const std::string& line : headers) {
    const size_t colon = line.find(':');
    std::string& value = sorted[absl::AsciiStrToLower(line.substr(0, colon))];
    value = line.substr(colon + 1);
    absl::RemoveExtraAsciiWhitespace(&value);
  }
  std::string lines;
  std::string names;
  for (const auto& [name, value] : sorted) {
    lines += name + ':' + value + '\n';
    names += (names.empty() ? "" : ";") + name;
  }
  // A redirect may spell the path and the query in its own way.
  const UrlParts parts(url);
  const std::string request = fmt::format(
      "GET\n{}\n{}\n{}\n{}\n{}", parts.path.empty() ? "/" : EncodePath(PercentDecode(parts.path)),
      EncodeQuery(DecodeQuery(parts.query)), lines, names, payload_hash);

  const std::string day = time.substr(0, time.find('T'));
  const std::string scope = fmt::format("{}/{}/s3/aws4_request", day, region);
  const std::string key =
      Hmac(Hmac(Hmac(Hmac("AWS4" + keys.secret, day), region), "s3"), "aws4_request");
  const std::string signature = absl::BytesToHexString(
      Hmac(key, fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", time, scope, Sha256InHex(request))));
  headers.push_back(fmt::format(
      "Authorization: AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}", keys.id,
      scope, names, signature));
  return headers;
}

}  // namespace seqfs
