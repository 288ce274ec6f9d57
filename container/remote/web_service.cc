// One file on a web server. There are no listings, so the files that may belong to it are asked for
// by name.

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "container/base/fail.h"
#include "container/base/path.h"
#include "container/remote/ranges.h"

namespace seqfs {
namespace {

constexpr std::string_view kNoListings =
    "a web server cannot list a folder, so name one SequenceFile or MapFile";

class WebService final : public Service {
 public:
  explicit WebService(const UrlParts& url)
      : file_(url.scheme + "://" + url.authority + url.path), query_(url.query) {
    if (url.path.empty()) Fail(EINVAL, "{}: {}", file_, kNoListings);
    if (url.path.starts_with("/webhdfs/v1/") && url.query.find("op=") != std::string::npos) {
      Fail(EINVAL, "{}: this is WebHDFS; use {}webhdfs://{}{}", file_,
           url.scheme == "https" ? "s" : "", url.authority,
           url.path.substr(url.path.find('/', url.path.find("v1"))));
    }
    if (!url.user_info.empty()) {
      const std::pair<std::string, std::string> login =
          absl::StrSplit(url.user_info, absl::MaxSplits(':', 1));
      credentials_ = {Credentials::Kind::kBasic, PercentDecode(login.first),
                      PercentDecode(login.second)};
    }
    http_.NoteSecret(credentials_.password);
    http_.NoteSecret(query_);
  }

  std::optional<Object> Stat(const std::string& path) override {
    if (path == DirectoryOf(file_)) return Object{.mode = S_IFDIR | 0755};
    if (path != file_ && !query_.empty()) return std::nullopt;  // A query opens only its own file.
    // A MapFile's two files are asked for by name, and again by List.
    std::unique_lock lock(mutex_);
    if (const auto known = statuses_.find(path); known != statuses_.end()) return known->second;
    lock.unlock();
    auto object = AskFor(path);
    if (!object && path == file_) {
      if (!Stat(JoinPath(path, "data"))) Fail(ENOENT, "{}: no such file; {}", path, kNoListings);
      object = {.mode = S_IFDIR | 0755};
    }
    lock.lock();
    return statuses_.try_emplace(path, object).first->second;
  }

  // Only a MapFile's directory is ever listed.
  Objects List(const std::string& directory) override {
    Objects objects;
    for (const char* name : {"data", "index"}) {
      if (const auto object = Stat(JoinPath(directory, name))) objects[name] = *object;
    }
    return objects;
  }

  [[nodiscard]] bool ListsAll() const override { return false; }

  std::string Read(const std::string& path, const Object& object, Span span,
                   const std::stop_token& stop) override {
    const auto attempt = [&] {
      Request request = RequestFor(path);
      request.stop = stop;
      AskForRange(request, object, span);
      Reply reply = http_.Get(std::move(request));
      if (!HoldsRange(reply, object, span)) reply.Fail();
      return std::move(reply.body);
    };
    return http_.Retrying(path, attempt, stop);
  }

 private:
  std::optional<Object> AskFor(const std::string& path) {
    return http_.Retrying(path, [&]() -> std::optional<Object> {
      Request request = RequestFor(path);
      AskForStatus(request);
      const Reply reply = http_.Get(std::move(request));
      // Servers have many ways to say that a file is not there, a page of prose among them.
      const bool is_guess = path != file_;
      if (is_guess && reply.IsSuccess() && reply.Header("content-type").starts_with("text/html")) {
        return std::nullopt;
      }
      if (reply.url.ends_with('/') && query_.empty()) return std::nullopt;  // Sent on to a folder.
      if (auto object = StatusIn(reply)) return object;
      const bool is_refusal = reply.status / 100 == 4 && reply.status != 408 && reply.status != 429;
      if (reply.status != 404 && !(is_guess && is_refusal)) reply.Fail();
      return std::nullopt;
    });
  }

  [[nodiscard]] Request RequestFor(const std::string& path) const {
    return {absl::StrReplaceAll(query_.empty() ? path : path + '?' + query_, {{" ", "%20"}}),
            credentials_};
  }

  const std::string file_;
  const std::string query_;
  Credentials credentials_;
  HttpClient http_;
  std::mutex mutex_;
  std::map<std::string, std::optional<Object>> statuses_;  // Guarded by mutex_.
};

}  // namespace

std::unique_ptr<Service> NewWebService(const UrlParts& url) {
  return std::make_unique<WebService>(url);
}

}  // namespace seqfs
