#pragma once

#include <optional>

#include "container/remote/http_client.h"
#include "container/storage/location.h"

namespace seqfs {

// Throws the error that a reply without success stands for.
[[noreturn]] void FailAsHadoopSays(const Reply& reply);

// Sends single requests to one HDFS, as the right user and to the right server. Paths are HDFS's
// own. Thread-safe.
class WebHdfsClient {
 public:
  struct Range {
    uint64_t offset = 0;
    uint64_t most_bytes = 0;
    // Asks for all the rest, so that the reply tells its length, and still takes only `most_bytes`.
    bool is_to_end = false;
    // Whether the file has been written to `offset` without the NameNode's knowing.
    bool is_past_listed_end = false;
  };

  explicit WebHdfsClient(const UrlParts& url);

  HttpClient& http() { return http_; }
  Reply AskNameNode(const std::string& path, Query query, Request request = {});
  Reply Open(const std::string& path, const Range& range, const std::stop_token& stop);

 private:
  struct Server {
    [[nodiscard]] std::string Url(const std::string& path, Query query) const;

    std::string address;
    Query parameters;  // That every request has.
  };

  void Identify(const UrlParts& url, const std::string& host);
  // Remembers and returns the DataNode that has sent `reply`. Empty if it was none.
  std::optional<Server> NoteDataNode(const Reply& reply);
  std::optional<Server> DataNode();
  void SetDataNode(std::optional<Server> node);

  Server name_node_;
  std::string user_;  // Empty with a token.
  // Hadoop's own client ignores the variables that name a proxy, so people set them without a
  // thought for the token in each URL.
  HttpClient http_{{.uses_proxies = false}};
  std::atomic<bool> uses_kerberos_ = false;
  std::mutex mutex_;
  std::optional<Server> data_node_;  // Guarded by mutex_.
};

}  // namespace seqfs
