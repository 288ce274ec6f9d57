#include "container/remote/webhdfs_client.h"

#include <pwd.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "container/base/fail.h"
#include "container/remote/environment.h"
#include "container/remote/token_file.h"

namespace seqfs {
namespace {

constexpr std::string_view kApiPath = "/webhdfs/v1";

Query OpenQuery(uint64_t offset, std::optional<uint64_t> length) {
  Query query{{"op", "OPEN"}, {"offset", std::to_string(offset)}};
  if (length) query["length"] = std::to_string(*length);
  return query;
}

}  // namespace

void FailAsHadoopSays(const Reply& reply) {
  using nlohmann::json;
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

std::string WebHdfsClient::Server::Url(const std::string& path, Query query) const {
  query.insert(parameters.begin(), parameters.end());
  return fmt::format("{}{}{}?{}", address, kApiPath, EncodePath(path), EncodeQuery(query));
}

WebHdfsClient::WebHdfsClient(const UrlParts& url) {
  const bool is_secure = url.scheme == "swebhdfs";
  const size_t colon = url.authority.rfind(':');
  const bool has_port = colon != std::string::npos && !url.authority.ends_with(']');
  name_node_.address = (is_secure ? "https://" : "http://") + url.authority +
                       (has_port    ? ""
                        : is_secure ? ":9871"
                                    : ":9870");
  Identify(url, has_port ? url.authority.substr(0, colon) : url.authority);
}

void WebHdfsClient::Identify(const UrlParts& url, const std::string& host) {
  Query typed = DecodeQuery(url.query);
  std::string token = typed["delegation"];
  std::string user = typed["user.name"];
  if (typed.size() > 2 || url.user_info.find(':') != std::string::npos) {
    Fail(EINVAL, "{}://{}{}: WebHDFS takes only a user's name, '?user.name=' or '?delegation='",
         url.scheme, url.authority, url.path);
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

Reply WebHdfsClient::AskNameNode(const std::string& path, Query query, Request request) {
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
Reply WebHdfsClient::Open(const std::string& path, const Range& range,
                          const std::stop_token& stop) {
  const Query query =
      OpenQuery(range.offset, range.is_to_end ? std::nullopt : std::optional(range.most_bytes));
  const Request request{.url = {}, .most_bytes = range.most_bytes, .stop = stop};
  const auto ask = [&](const Server& node) {
    Request addressed = request;
    addressed.url = node.Url(path, query);
    return http_.Get(std::move(addressed));
  };
  if (const auto node = DataNode()) {
    try {
      if (Reply reply = ask(*node); reply.IsSuccess()) return reply;
    } catch (const TransientError&) {  // The NameNode knows a live one.
    }
    SetDataNode(std::nullopt);
  }
  if (range.is_past_listed_end) {
    // The NameNode refuses such an offset, so it is only asked for the way to a DataNode.
    Reply first_byte = AskNameNode(path, OpenQuery(0, 1), request);
    if (!first_byte.IsSuccess()) return first_byte;
    if (const auto node = NoteDataNode(first_byte)) return ask(*node);
  }
  Reply reply = AskNameNode(path, query, request);
  NoteDataNode(reply);
  return reply;
}

std::optional<WebHdfsClient::Server> WebHdfsClient::NoteDataNode(const Reply& reply) {
  const UrlParts last(reply.url);
  Server node{last.scheme + "://" + last.authority, DecodeQuery(last.query)};
  http_.NoteSecret(node.parameters.contains("delegation") ? node.parameters["delegation"] : "");
  if (!reply.IsSuccess() || !node.parameters.contains("namenoderpcaddress") ||
      !last.path.starts_with(kApiPath)) {
    return std::nullopt;
  }
  node.parameters.erase("length");  // It would limit a later request that has none.
  SetDataNode(node);
  return node;
}

std::optional<WebHdfsClient::Server> WebHdfsClient::DataNode() {
  const std::lock_guard lock(mutex_);
  return data_node_;
}

void WebHdfsClient::SetDataNode(std::optional<Server> node) {
  const std::lock_guard lock(mutex_);
  data_node_ = std::move(node);
}

}  // namespace seqfs
