// HDFS through its REST interface, at a NameNode or at a gateway such as HttpFS.

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>

#include <nlohmann/json.hpp>

#include "container/base/fail.h"
#include "container/base/hash.h"
#include "container/remote/service.h"
#include "container/remote/webhdfs_client.h"

namespace seqfs {
namespace {

using nlohmann::json;

constexpr uint64_t kEndSize = 4 * kKiB;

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

// The bytes of a file that Object::end_hash covers.
Span EndOf(uint64_t size) { return {size - std::min(size, kEndSize), std::min(size, kEndSize)}; }

class WebHdfsService final : public Service {
 public:
  explicit WebHdfsService(const UrlParts& url)
      : root_(url.scheme + "://" + url.authority), client_(url) {}

  std::optional<Object> Stat(const std::string& path) override {
    return client_.http().Retrying(path, [&] { return StatOnce(InHdfs(path)); });
  }

  Objects List(const std::string& directory) override {
    Objects objects;
    Query query{{"op", "LISTSTATUS_BATCH"}};
    const auto add_page = [&](const json& page) {
      const json& listing = page.at("DirectoryListing");
      for (const json& status : listing.at("partialListing").at("FileStatuses").at("FileStatus")) {
        // The manual of WebHDFS spells it startAfter, which Hadoop 3.5 ignores.
        query["startafter"] = status.at("pathSuffix").get<std::string>();
        AddListed(objects, query["startafter"], ObjectOf(status));
      }
      return listing.at("remainingEntries").get<int64_t>() > 0;
    };
    for (size_t pages = 1;; ++pages) {
      const Query asked = query;
      const bool has_more = client_.http().Retrying(directory, [&] {
        CheckPageCount(pages);
        const Reply reply = client_.AskNameNode(InHdfs(directory), query);
        if (!reply.IsSuccess()) FailAsHadoopSays(reply);
        return ReadJson(reply, add_page);
      });
      if (!has_more) return objects;
      if (query == asked) FailRepeatedPage(directory);
    }
  }

  // The NameNode counts a block only once it is complete or the file is closed, and does not say
  // which files are open. Only a read finds the true end.
  Object Examine(const std::string& path, const Object& listed) override {
    Object object = listed;
    object.examined = {.listed_size = listed.size};
    // A gateway may not announce a length. Then the rest is passed over in steps.
    constexpr uint64_t kStep = 4 * kMiB;
    constexpr size_t kMostSteps = 1024;
    for (size_t steps = 0; steps < kMostSteps; ++steps) {
      const uint64_t offset = EndOf(object.size).offset;
      const Reply rest = client_.http().Retrying(path, [&] {
        return Fetch(path, object, {.offset = offset, .most_bytes = kStep, .is_to_end = true}, {});
      });
      object.size = offset + rest.body.size();
      if (!rest.is_too_long) {
        object.examined->end_hash = Hash(rest.body.substr(EndOf(rest.body.size()).offset));
        return object;
      }
      if (int64_t size = 0; absl::SimpleAtoi(rest.Header("content-length"), &size) && size > 0 &&
                            static_cast<uint64_t>(size) <= INT64_MAX - offset) {
        object.size = offset + size;
        object.examined->end_hash =
            client_.http().Retrying(path, [&] { return HashOfEnd(path, object, {}); });
        return object;
      }
    }
    Fail(EREMOTEIO, "{}: the server sends it without end", path);
  }

  // HDFS reads under no condition, and a file keeps its id when it is truncated and written again.
  // So the bytes count only if the file is still the same after they have arrived.
  std::string Read(const std::string& path, const Object& object, Span span,
                   const std::stop_token& stop) override {
    const auto attempt = [&] {
      Reply reply = Fetch(path, object, {span.offset, span.size}, stop);
      const bool has_grown = object.examined && RequireSameFile(path, object, stop);
      if (has_grown && HashOfEnd(path, object, stop) != object.examined->end_hash) FailReplaced();
      return std::move(reply.body);
    };
    return client_.http().Retrying(path, attempt, stop);
  }

 private:
  [[nodiscard]] std::string InHdfs(const std::string& path) const {
    return path == root_ ? "/" : path.substr(root_.size());
  }

  // An id follows a file through a rename, and never leads to a newcomer under the old name. But it
  // leads from a snapshot to the live file, and from a raw path to the decrypted bytes. Gateways
  // and routers may not know ids at all.
  [[nodiscard]] std::string BestPath(const std::string& path, const Object& object) const {
    const std::string plain = InHdfs(path);
    const bool by_id = knows_ids_ && !object.version.empty() &&
                       !absl::StrContains(plain, "/.snapshot/") &&
                       !plain.starts_with("/.reserved/raw/");
    return by_id ? "/.reserved/.inodes/" + object.version : plain;
  }

  // One attempt, whose reply has as much of `range` as `object` has. For an examined file, it is
  // left to the caller to check that the file is still the same.
  Reply Fetch(const std::string& path, const Object& object, WebHdfsClient::Range range,
              const std::stop_token& stop) {
    const uint64_t listed_size = ListedSize(object);
    range.is_past_listed_end = listed_size > 0 && range.offset >= listed_size;
    const std::string best = BestPath(path, object);
    const bool by_id = best != InHdfs(path);
    Reply reply = client_.Open(best, range, stop);
    const bool is_refused = reply.status / 100 == 4 && reply.status != 429;
    if (by_id && is_refused) reply = client_.Open(InHdfs(path), range, stop);
    if (by_id && is_refused && reply.IsSuccess() && !has_opened_by_id_) knows_ids_ = false;
    if (by_id && !is_refused && reply.IsSuccess()) has_opened_by_id_ = true;
    const bool is_short =
        reply.IsSuccess() && !reply.is_too_long &&
        reply.body.size() < std::min(range.most_bytes, object.size - range.offset);
    if (is_refused || is_short || (!by_id && !object.examined)) RequireSameFile(path, object, stop);
    if (!reply.IsSuccess()) FailAsHadoopSays(reply);
    if (reply.is_too_long && !range.is_to_end) {
      Fail(EREMOTEIO, "the server sends more than the range asked for");
    }
    if (is_short) throw TransientError("the server's reply is cut short");
    return reply;
  }

  uint64_t HashOfEnd(const std::string& path, const Object& object, const std::stop_token& stop) {
    const Span end = EndOf(object.size);
    return Hash(Fetch(path, object, {end.offset, end.size}, stop).body);
  }

  static uint64_t ListedSize(const Object& object) {
    return object.examined ? object.examined->listed_size : object.size;
  }

  // A truncation changes the time, and so does the end of a write. Throws if the change cannot be
  // one that only added bytes. Returns whether it can be, and else the file is unchanged.
  bool RequireSameFile(const std::string& path, const Object& object, const std::stop_token& stop) {
    const auto now = StatOnce(has_opened_by_id_ ? BestPath(path, object) : InHdfs(path), stop);
    if (!now || now->version != object.version || now->size < ListedSize(object)) FailReplaced();
    if (now->mtime == object.mtime) return false;
    if (object.version.empty() || now->size == ListedSize(object) || now->size < object.size) {
      FailReplaced();
    }
    return true;
  }

  std::optional<Object> StatOnce(const std::string& in_hdfs, const std::stop_token& stop = {}) {
    const Reply reply =
        client_.AskNameNode(in_hdfs, {{"op", "GETFILESTATUS"}}, {.url = {}, .stop = stop});
    if (reply.IsSuccess()) {
      return ReadJson(reply, [](const json& body) { return ObjectOf(body.at("FileStatus")); });
    }
    if (reply.status != 404 || reply.body.find("FileNotFoundException") == std::string::npos) {
      FailAsHadoopSays(reply);
    }
    return std::nullopt;
  }

  const std::string root_;
  WebHdfsClient client_;
  std::atomic<bool> knows_ids_ = true;
  std::atomic<bool> has_opened_by_id_ = false;
};

}  // namespace

std::unique_ptr<Service> NewWebHdfsService(const UrlParts& url) {
  return std::make_unique<WebHdfsService>(url);
}

}  // namespace seqfs
