#pragma once

// An HTTP server on loopback that records what it is asked, and misbehaves on demand.

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/scratch.h"

namespace httplib {
class Server;
struct Request;
struct Response;
}  // namespace httplib

namespace seqfs::test {

using Fields = std::map<std::string, std::string>;

struct MockRequest {
  std::string target;  // As it was sent.
  std::string path;    // Decoded, as are the parameters.
  Fields parameters;
  Fields headers;  // By names in lower case.
  int client_port = 0;

  // Empty if absent.
  [[nodiscard]] std::string Parameter(const std::string& name) const;
  [[nodiscard]] std::string Header(const std::string& name) const;
};

struct MockReply {
  // A chunked body is complete too, but has no length announced. The two faults strike halfway
  // through a body whose full length was.
  enum class Ending { kComplete, kChunked, kClosed, kReset };

  int status = 200;
  std::string body{};
  Fields headers{};
  Ending ending = Ending::kComplete;
};

inline MockReply RedirectTo(const std::string& url) { return {307, "", {{"Location", url}}}; }

// Self-signed.
struct Certificate {
  explicit Certificate(const std::string& subject = "IP:127.0.0.1");

  Scratch scratch;
  std::string path = scratch / "certificate.pem";
  std::string key_path = scratch / "key.pem";
};

// It has to outlive its clients. Handlers and faults run on many threads at once.
class MockServer {
 public:
  using Handler = std::function<MockReply(const MockRequest&)>;
  // Sees the handler's reply before it is sent, and may change or delay it.
  using Fault = std::function<void(const MockRequest&, MockReply&)>;

  explicit MockServer(Handler handler, const Certificate* certificate = nullptr);
  MockServer(const MockServer&) = delete;
  MockServer& operator=(const MockServer&) = delete;
  ~MockServer();

  [[nodiscard]] std::string address() const { return "127.0.0.1:" + std::to_string(port_); }
  [[nodiscard]] std::string url() const { return scheme_ + address(); }

  void SetFault(Fault fault);
  void Heal() { SetFault(nullptr); }

  // What was seen since the start, or since Forget.
  [[nodiscard]] std::vector<MockRequest> Requests() const;
  [[nodiscard]] std::string Transcript() const;  // Targets and headers.
  [[nodiscard]] uint64_t BytesSent() const;      // Of bodies, as far as clients took them.
  void Forget();

 private:
  void Serve(const httplib::Request& from, httplib::Response& to);

  Handler handler_;
  std::string scheme_;
  std::unique_ptr<httplib::Server> server_;
  int port_ = 0;
  std::thread listener_;

  mutable std::mutex mutex_;  // Guards what follows.
  Fault fault_;
  std::vector<MockRequest> requests_;
  uint64_t bytes_sent_ = 0;
};

// A fault that answers everything with `reply`.
MockServer::Fault Always(MockReply reply);
// Lets `fault` strike the first attempt at each request, and no repetition of it.
MockServer::Fault FirstAttempts(MockServer::Fault fault);

// Holds requests until it is opened. Waits end after a long while, so that a failing test ends too.
class Gate {
 public:
  void Hold();
  // Whether a request came.
  bool AwaitArrival();
  [[nodiscard]] bool IsHolding() const;
  void Open();

 private:
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  size_t held_ = 0;
  bool is_open_ = false;
};

// A loopback port that refuses connections, and that nobody else can take meanwhile.
class DeadPort {
 public:
  DeadPort();
  DeadPort(const DeadPort&) = delete;
  DeadPort& operator=(const DeadPort&) = delete;
  ~DeadPort();

  [[nodiscard]] std::string address() const;

 private:
  int socket_;
};

}  // namespace seqfs::test
