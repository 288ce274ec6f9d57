// A bucket of Amazon S3, or of a server that speaks its protocol.

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <ctime>
#include <pugixml.hpp>

#include "container/base/fail.h"
#include "container/remote/aws_settings.h"
#include "container/remote/aws_signature.h"
#include "container/remote/ranges.h"

namespace seqfs {
namespace {

bool FitsHostName(const std::string& name) {
  return !name.empty() && std::all_of(name.begin(), name.end(), [](char letter) {
    return absl::ascii_islower(letter) || absl::ascii_isdigit(letter) || letter == '-';
  });
}

Time ParseTimestamp(const char* text) {
  std::tm fields{};
  return {strptime(text, "%Y-%m-%dT%H:%M:%S", &fields) != nullptr ? timegm(&fields) : 0};
}

// The body of a reply that is no success.
struct S3Error {
  explicit S3Error(const Reply& reply) {
    pugi::xml_document document;
    if (!reply.IsSuccess()) document.load_buffer(reply.body.data(), reply.body.size());
    const pugi::xml_node error = document.child("Error");
    code = error.child_value("Code");
    message = error.child_value("Message");
    region = reply.Header("x-amz-bucket-region");
    if (region.empty()) region = error.child_value("Region");
  }

  std::string code;
  std::string message;
  std::string region;  // Where the bucket is, if the server tells.
};

class S3Service final : public Service {
 public:
  explicit S3Service(const UrlParts& url)
      : root_(url.scheme + "://" + url.authority),
        named_(root_ + url.path),
        bucket_(url.authority),
        endpoint_(settings_.Endpoint()),
        http_({.ca_bundle = settings_.CaBundle()}),
        region_(settings_.Region()) {
    if (!url.user_info.empty()) {
      Fail(EINVAL, "{}: keys are not taken from a URL; set AWS_ACCESS_KEY_ID and the like", named_);
    }
    if (bucket_.find(':') != std::string::npos) {
      Fail(EINVAL, "{}: a bucket has no port; name the server in AWS_ENDPOINT_URL", named_);
    }
    if (endpoint_.empty() && !FitsHostName(region_)) {
      Fail(EINVAL, "{}: '{}' is not an AWS region", named_, region_);
    }
    RenewKeys();
  }

  std::optional<Object> Stat(const std::string& path) override {
    std::optional<Object> file;
    std::exception_ptr refusal;
    try {
      if (path != root_) file = StatFile(path);
    } catch (const Error& error) {
      // Without the right to list, a missing key is refused too.
      if (error.code() != EACCES) throw;
      refusal = std::current_exception();
    }
    if (file && file->size > 0) return file;
    try {
      if (path == root_ || HasKeysBelow(path)) return Object{.mode = S_IFDIR | 0755};
    } catch (const Error& error) {
      if (error.code() != EACCES) throw;
      if (path != named_) return file;  // So a single file opens with only the right to read it.
    }
    if (refusal) std::rethrow_exception(refusal);
    return file;
  }

  Objects List(const std::string& directory) override {
    Objects objects;
    Query query = QueryBelow(directory);
    for (size_t pages = 1;; ++pages) {
      const std::string next = http_.Retrying(directory, [&] {
        CheckPageCount(pages);
        return AddPage(ListPage(query), query.at("prefix"), objects);
      });
      if (next.empty()) return objects;
      if (std::exchange(query["continuation-token"], next) == next) FailRepeatedPage(directory);
    }
  }

  std::string Read(const std::string& path, const Object& object, Span span,
                   const std::stop_token& stop) override {
    const auto attempt = [&] {
      Request request{.url = '/' + EncodePath(KeyOf(path)), .stop = stop};
      AskForRange(request, object, span);
      Reply reply = Send(request);
      if (!HoldsRange(reply, object, span)) FailWith(reply);
      return std::move(reply.body);
    };
    return http_.Retrying(path, attempt, stop);
  }

 private:
  [[nodiscard]] std::string KeyOf(const std::string& path) const {
    return path.substr(std::min(root_.size() + 1, path.size()));
  }

  void RenewKeys() {
    const AwsKeys keys = settings_.Keys();
    http_.NoteSecret(keys.secret);
    http_.NoteSecret(keys.session_token);
    const std::lock_guard lock(mutex_);
    keys_ = keys;
  }

  // `request.url` is what follows the bucket. Returns the region that it is addressed to.
  std::string Address(Request& request) {
    const std::lock_guard lock(mutex_);
    const std::string domain = region_.starts_with("cn-") ? ".amazonaws.com.cn" : ".amazonaws.com";
    // The certificate does not cover a bucket with a dot in its name.
    request.url.insert(0, !endpoint_.empty() ? endpoint_ + '/' + EncodePath(bucket_)
                          : FitsHostName(bucket_)
                              ? "https://" + bucket_ + ".s3." + region_ + domain
                              : "https://s3." + region_ + domain + '/' + EncodePath(bucket_));
    if (keys_.id.empty()) return region_;
    request.credentials.trusted_domain = endpoint_.empty() ? domain : "";
    request.credentials.sign = [keys = keys_, region = region_](const std::string& url,
                                                                const HeaderLines& own) {
      return SignedForS3(url, own, keys, region, std::time(nullptr));
    };
    return region_;
  }

  // Asks again if the reply shows that the region or the keys are out of date.
  Reply Send(const Request& request) {
    for (int tries = 0;; ++tries) {
      Request addressed = request;
      const std::string region = Address(addressed);
      Reply reply = http_.Get(std::move(addressed));
      if (reply.IsSuccess() || tries == 2) return reply;
      const S3Error error(reply);
      if (error.code == "ExpiredToken" || error.code == "TokenRefreshRequired") {
        RenewKeys();
      } else if (error.region != region && FitsHostName(error.region) &&
                 (reply.status == 301 || reply.status == 400)) {
        const std::lock_guard lock(mutex_);
        region_ = error.region;
      } else {
        return reply;
      }
    }
  }

  [[noreturn]] void FailWith(const Reply& reply) {
    const S3Error error(reply);
    std::string detail = error.code + (error.message.empty() ? "" : ": ") + error.message;
    if (error.code == "RequestTimeout") throw TransientError(detail);
    const std::lock_guard lock(mutex_);
    if ((reply.status == 400 || reply.status == 401 || reply.status == 403) && keys_.id.empty()) {
      detail += " (no credentials were found; set AWS_ACCESS_KEY_ID or AWS_PROFILE)";
    }
    reply.Fail(detail);
  }

  std::optional<Object> StatFile(const std::string& path) {
    return http_.Retrying(path, [&] {
      Request request{'/' + EncodePath(KeyOf(path))};
      AskForStatus(request);
      const Reply reply = Send(request);
      auto object = StatusIn(reply);
      if (!object && (reply.status != 404 || S3Error(reply).code == "NoSuchBucket"))
        FailWith(reply);
      return object;
    });
  }

  [[nodiscard]] Query QueryBelow(const std::string& directory) const {
    return {{"list-type", "2"},
            {"delimiter", "/"},
            {"encoding-type", "url"},
            {"prefix", directory == root_ ? "" : KeyOf(directory) + '/'}};
  }

  pugi::xml_document ListPage(const Query& query) {
    const Reply reply = Send({"/?" + EncodeQuery(query)});
    if (!reply.IsSuccess()) FailWith(reply);
    pugi::xml_document page;
    if (!page.load_buffer(reply.body.data(), reply.body.size()) ||
        !page.child("ListBucketResult")) {
      throw TransientError("the server's reply is not a listing in S3's XML");
    }
    return page;
  }

  bool HasKeysBelow(const std::string& path) {
    Query query = QueryBelow(path);
    query["max-keys"] = "1";
    return http_.Retrying(path, [&] {
      const pugi::xml_document page = ListPage(query);
      const pugi::xml_node result = page.child("ListBucketResult");
      return result.child("Contents") || result.child("CommonPrefixes") ||
             result.child("IsTruncated").text().as_bool();
    });
  }

  // Returns the token for the next page, if there is one.
  static std::string AddPage(const pugi::xml_document& page, const std::string& prefix,
                             Objects& objects) {
    const pugi::xml_node result = page.child("ListBucketResult");
    const bool is_encoded = result.child_value("EncodingType") == std::string_view("url");
    const auto name_in = [&](std::string key) {
      if (is_encoded) key = PercentDecode(absl::StrReplaceAll(key, {{"+", " "}}));
      if (!key.starts_with(prefix)) Fail(EREMOTEIO, "the server lists '{}', not asked for", key);
      return key.substr(prefix.size());
    };
    for (const pugi::xml_node file : result.children("Contents")) {
      // Some programs mark a folder with an empty object, of its name with or without a slash.
      const std::string name = name_in(file.child_value("Key"));
      uint64_t size = 0;
      if (!absl::SimpleAtoi(file.child_value("Size"), &size) || size > INT64_MAX) {
        Fail(EREMOTEIO, "the server lists '{}' without a valid size", name);
      }
      if (name.empty() || (size == 0 && (name.ends_with('/') || objects.contains(name)))) continue;
      AddListed(objects, name,
                {S_IFREG | 0644, size, ParseTimestamp(file.child_value("LastModified")),
                 file.child_value("ETag")});
    }
    for (const pugi::xml_node folder : result.children("CommonPrefixes")) {
      std::string name = name_in(folder.child_value("Prefix"));
      if (name.ends_with('/')) name.pop_back();
      if (!name.empty()) AddListed(objects, name, {.mode = S_IFDIR | 0755});
    }
    if (!result.child("IsTruncated").text().as_bool()) return {};
    std::string next = result.child_value("NextContinuationToken");
    if (next.empty()) Fail(EREMOTEIO, "the server ends its listing early, with no way to go on");
    return next;
  }

  const AwsSettings settings_;
  const std::string root_;
  const std::string named_;  // What the user has asked for.
  const std::string bucket_;
  const std::string endpoint_;
  HttpClient http_;
  std::mutex mutex_;  // Guards both below.
  std::string region_;
  AwsKeys keys_;
};

}  // namespace

std::unique_ptr<Service> NewS3Service(const UrlParts& url) {
  return std::make_unique<S3Service>(url);
}

}  // namespace seqfs
