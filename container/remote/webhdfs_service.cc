// HDFS through its REST interface, at a NameNode or at a gateway such as HttpFS.

#include <pwd.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "container/base/fail.h"
#include "container/remote/environment.h"
#include "container/remote/http_client.h"
#include "container/remote/service.h"
#include "container/remote/token_file.h"

namespace seqfs {
namespace {

using nlohmann::json;

constexpr std::string_view kApiPath = "/webhdfs/v1";

// Runs `read` on the reply's JSON.
auto ReadJson(const Reply& reply, auto read) {
  try {
    return read(json::parse(reply.body));
  } catch (const json::exception&) {
    Fail(EREMOTEIO, "the reply is not in WebHDFS's JSON; is that the NameNode's HTTP port?");
  }
}

Object ObjectOf(const json& status) {
  const auto type = status.at("type").get<std::string>();
  const uint32_t kind = type == "FILE" ? S_IFREG : type == "DIRECTORY" ? S_IFDIR : S_IFLNK;
  const auto permissions = static_cast<uint32_t>(
      std::strtoul(status.at("permission").get<std::string>().c_str(), nullptr, 8));
  const auto milliseconds = status.at("modificationTime").get<uint64_t>();
  const auto length = status.at("length").get<uint64_t>();
  if (length > INT64_MAX) Fail(EREMOTEIO, "the server gives a file a length that cannot be");
  const auto id = status.value("fileId", uint64_t{0});
  return {kind | (permissions & ACCESSPERMS),
          length,
          {static_cast<int64_t>(milliseconds / 1000),
           static_cast<uint32_t>(milliseconds % 1000 * 1'000'000)},
          id != 0 ? std::to_string(id) : ""};
}

[[noreturn]] void FailAsHadoopSays(const Reply& reply) {
  const json body = json::parse(reply.body, nullptr, false);
  const auto field = [&](const std::string& name) {
    const json::json_pointer place("/RemoteException/" + name);
    return body.contains(place) && body[place].is_string() ? body[place].get<std::string>() : "";
  };
  const std::string kind = field("exception");
  const std::string detail = kind.empty() ? "" : kind + ": " + field("message");
  if (kind == "RetriableException" || kind == "SafeModeException") throw TransientError(detail);
  if (kind == "StandbyException") {
    Fail(EREMOTEIO, "this NameNode is on standby (StandbyException); name the active one");
  }
  if (reply.status == 401 && kind.empty()) {
    reply.Fail("it needs a Kerberos ticket from kinit, or a delegation token");
  }
  if (reply.status == 404 && kind.empty()) {
    Fail(EREMOTEIO, "there is no WebHDFS there; is that the NameNode's HTTP port?");
  }
  reply.Fail(detail);
}

class WebHdfsService final : public Service {
 public:
  explicit WebHdfsService(const UrlParts& url) : root_(url.scheme + "://" + url.authority) {
    const bool is_secure = url.scheme == "swebhdfs";
    const size_t colon = url.authority.rfind(':');
    const bool has_port = colon != std::string::npos && !url.authority.ends_with(']');
    name_node_.address = (is_secure ? "https://" : "http://") + url.authority +
                         (has_port    ? ""
                          : is_secure ? ":9871"
                                      : ":9870");
    Identify(url, has_port ? url.authority.substr(0, colon) : url.authority);
  }

  std::optional<Object> Stat(const std::string& path) override {
    return http_.Retrying(path, [&] { return StatOnce(path); });
  }

  Objects List(const std::string& directory) override {
    Objects objects;
    Query query{{"op", "LISTSTATUS_BATCH"}};
    const auto add_page = [&](const json& page) {
      const json& listing = page.at("DirectoryListing");
      for (const json& status : listing.at("partialListing").at("FileStatuses").at("FileStatus")) {
        query["startAfter"] = status.at("pathSuffix").get<std::string>();
        AddListed(objects, query["startAfter"], ObjectOf(status));
      }
      return listing.at("remainingEntries").get<int64_t>() > 0;
    };
    for (size_t pages = 1;; ++pages) {
      const Query asked = query;
      const bool has_more = http_.Retrying(directory, [&] {
        CheckPageCount(pages);
        const Reply reply = AskNameNode(InHdfs(directory), query, {});
        if (!reply.IsSuccess()) FailAsHadoopSays(reply);
        return ReadJson(reply, add_page);
      });
      if (!has_more) return objects;
      if (query == asked) FailRepeatedPage(directory);
    }
  }

  // A file that is opened by its id cannot be another one, so that nothing has to be checked.
  // Gateways and routers may not know such paths.
  std::string Read(const std::string& path, const Object& object, Span span,
                   const std::stop_token& stop) override {
    const auto attempt = [&] {
      const bool by_id = knows_ids_ && !object.version.empty();
      Reply reply = Open(by_id ? "/.reserved/.inodes/" + object.version : InHdfs(path), span, stop);
      const bool is_refused = reply.status / 100 == 4 && reply.status != 429;
      if (by_id && is_refused) reply = Open(InHdfs(path), span, stop);
      const bool is_whole = reply.IsSuccess() && reply.body.size() == span.size;
      if (!by_id || is_refused || (reply.IsSuccess() && !is_whole)) RequireSame(path, object);
      if (!reply.IsSuccess()) FailAsHadoopSays(reply);
      if (reply.is_too_long) Fail(EREMOTEIO, "the server sends more than the range asked for");
      if (!is_whole) throw TransientError("the server's reply is cut short");
      if (is_refused && !has_opened_by_id_) knows_ids_ = false;
      if (by_id && !is_refused) has_opened_by_id_ = true;
      return std::move(reply.body);
    };
    return http_.Retrying(path, attempt, stop);
  }

 private:
  struct Server {
    std::string address;
    Query parameters;  // That every request has.

    [[nodiscard]] std::string Url(const std::string& path, Query query) const {
      query.insert(parameters.begin(), parameters.end());
      return fmt::format("{}{}{}?{}", address, kApiPath, EncodePath(path), EncodeQuery(query));
    }
  };

  void Identify(const UrlParts& url, const std::string& host) {
    Query typed = DecodeQuery(url.query);
    std::string token = typed["delegation"];
    std::string user = typed["user.name"];
    if (typed.size() > 2 || url.user_info.find(':') != std::string::npos) {
      Fail(EINVAL, "{}{}: WebHDFS takes only a user's name, '?user.name=' or '?delegation='", root_,
           url.path);
    }
    const std::string file = PathFromEnvironment({"HADOOP_TOKEN_FILE_LOCATION"});
    if (token.empty() && !file.empty()) token = DelegationTokenIn(file, host);
    if (!token.empty()) {
      http_.NoteSecret(token);
      name_node_.parameters["delegation"] = token;
      return;
    }
    if (user.empty()) user = PercentDecode(url.user_info);
    if (user.empty()) user = FromEnvironment({"HADOOP_USER_NAME"});
    if (const passwd* own = user.empty() ? getpwuid(geteuid()) : nullptr) user = own->pw_name;
    user_ = user;
  }

  [[nodiscard]] std::string InHdfs(const std::string& path) const {
    return path == root_ ? "/" : path.substr(root_.size());
  }

  Reply AskNameNode(const std::string& path, Query query, Request request) {
    const bool uses_kerberos = uses_kerberos_;
    if (uses_kerberos) request.credentials.kind = Credentials::Kind::kKerberos;
    if (!uses_kerberos && !user_.empty()) query["user.name"] = user_;
    request.url = name_node_.Url(path, query);
    Reply reply = http_.Get(request);
    if (uses_kerberos || reply.status != 401 || name_node_.parameters.contains("delegation") ||
        reply.Header("www-authenticate").find("Negotiate") == std::string::npos) {
      return reply;
    }
    uses_kerberos_ = true;
    query.erase("user.name");
    return AskNameNode(path, std::move(query), std::move(request));
  }

  // Any DataNode serves any range. Keeping to the first one saves the NameNode's redirect.
  Reply Open(const std::string& path, Span span, const std::stop_token& stop) {
    const Query query{{"op", "OPEN"},
                      {"offset", std::to_string(span.offset)},
                      {"length", std::to_string(span.size)}};
    Request request{.url = {}, .most_bytes = span.size, .stop = stop};
    if (const auto node = DataNode()) {
      try {
        request.url = node->Url(path, query);
        if (Reply reply = http_.Get(request); reply.IsSuccess()) return reply;
      } catch (const TransientError&) {  // The NameNode knows a live one.
      }
      SetDataNode(std::nullopt);
    }
    Reply reply = AskNameNode(path, query, request);
    const UrlParts last(reply.url);
    Server node{last.scheme + "://" + last.authority, DecodeQuery(last.query)};
    http_.NoteSecret(node.parameters.contains("delegation") ? node.parameters["delegation"] : "");
    if (reply.IsSuccess() && node.parameters.contains("namenoderpcaddress") &&
        last.path.starts_with(kApiPath)) {
      SetDataNode(std::move(node));
    }
    return reply;
  }

  std::optional<Server> DataNode() {
    const std::lock_guard lock(mutex_);
    return data_node_;
  }

  void SetDataNode(std::optional<Server> node) {
    const std::lock_guard lock(mutex_);
    data_node_ = std::move(node);
  }

  std::optional<Object> StatOnce(const std::string& path) {
    const Reply reply = AskNameNode(InHdfs(path), {{"op", "GETFILESTATUS"}}, {});
    if (reply.IsSuccess()) {
      return ReadJson(reply, [](const json& body) { return ObjectOf(body.at("FileStatus")); });
    }
    if (reply.status != 404 || reply.body.find("FileNotFoundException") == std::string::npos) {
      FailAsHadoopSays(reply);
    }
    return std::nullopt;
  }

  // A file with the same id may have grown.
  void RequireSame(const std::string& path, const Object& object) {
    const auto now = StatOnce(path);
    if (!now || now->version != object.version || now->size < object.size ||
        (object.version.empty() && now->mtime != object.mtime)) {
      FailReplaced();
    }
  }

  const std::string root_;
  Server name_node_;
  std::string user_;  // Empty with a token.
  HttpClient http_;
  std::atomic<bool> uses_kerberos_ = false;
  std::atomic<bool> knows_ids_ = true;
  std::atomic<bool> has_opened_by_id_ = false;
  std::mutex mutex_;
  std::optional<Server> data_node_;  // Guarded by mutex_.
};

}  // namespace

std::unique_ptr<Service> NewWebHdfsService(const UrlParts& url) {
  return std::make_unique<WebHdfsService>(url);
}

}  // namespace seqfs
