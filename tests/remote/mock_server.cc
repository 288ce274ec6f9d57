#include "tests/remote/mock_server.h"

#include <fcntl.h>
#include <httplib.h>

#include <chrono>
#include <filesystem>
#include <set>

#include "tests/support/process.h"

namespace seqfs::test {
namespace {

// A connection occupies a thread for as long as it is kept alive.
constexpr size_t kServerThreads = 32;
constexpr size_t kPieceSize = 64 << 10;
constexpr std::chrono::seconds kPatience{300};

std::string FieldOf(const Fields& fields, const std::string& name) {
  const auto found = fields.find(name);
  return found == fields.end() ? "" : found->second;
}

// `ask` is getsockname or getpeername. Returns 0 for anything but an IPv4 socket.
int PortOf(int socket, decltype(getsockname)* ask) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  if (ask(socket, reinterpret_cast<sockaddr*>(&address), &size) != 0) return 0;
  return address.sin_family == AF_INET ? ntohs(address.sin_port) : 0;
}

// httplib hides its sockets and closes them politely, so find this one and close it under its feet.
void ResetConnection(int server_port, int client_port) {
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int socket = std::stoi(entry.path().filename());
    if (PortOf(socket, getsockname) != server_port || PortOf(socket, getpeername) != client_port)
      continue;
    const linger abruptly{.l_onoff = 1, .l_linger = 0};
    setsockopt(socket, SOL_SOCKET, SO_LINGER, &abruptly, sizeof abruptly);
    dup2(Descriptor(open("/dev/null", O_RDONLY | O_CLOEXEC)).get(), socket);
    return;
  }
}

MockRequest Recorded(const httplib::Request& from) {
  MockRequest request{
      from.target, from.path, {from.params.begin(), from.params.end()}, {}, from.remote_port};
  for (const auto& [name, value] : from.headers) {
    std::string lower = name;
    for (char& letter : lower) letter = static_cast<char>(std::tolower(letter));
    request.headers[lower] += value;
  }
  return request;
}

}  // namespace

std::string MockRequest::Parameter(const std::string& name) const {
  return FieldOf(parameters, name);
}

std::string MockRequest::Header(const std::string& name) const { return FieldOf(headers, name); }

Certificate::Certificate(const std::string& subject) {
  REQUIRE_SUCCESS(
      Process({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
               "-nodes", "-days", "2", "-subj", "/CN=mock", "-addext", "subjectAltName=" + subject,
               "-keyout", key_path, "-out", path})
          .Wait());
}

MockServer::MockServer(Handler handler, const Certificate* certificate)
    : handler_(std::move(handler)), scheme_(certificate ? "https://" : "http://") {
  if (certificate) {
    server_ = std::make_unique<httplib::SSLServer>(certificate->path.c_str(),
                                                   certificate->key_path.c_str());
  } else {
    server_ = std::make_unique<httplib::Server>();
  }
  server_->new_task_queue = [] { return new httplib::ThreadPool(kServerThreads); };
  server_->set_keep_alive_max_count(SIZE_MAX).set_tcp_nodelay(true);
  server_->set_keep_alive_timeout(kPatience.count())
      .set_read_timeout(kPatience)
      .set_write_timeout(kPatience);
  // The default sets SO_REUSEPORT, with which two mocks can be given the same port.
  server_->set_socket_options([](int /*socket*/) {});
  server_->set_pre_routing_handler([this](const httplib::Request& from, httplib::Response& to) {
    Serve(from, to);
    return httplib::Server::HandlerResponse::Handled;
  });
  port_ = server_->bind_to_any_port("127.0.0.1");
  REQUIRE(port_ > 0);
  listener_ = std::thread([this] { server_->listen_after_bind(); });
  while (!server_->is_running()) std::this_thread::yield();  // Or `stop` would do nothing.
}

MockServer::~MockServer() {
  Heal();
  server_->stop();
  listener_.join();
}

void MockServer::Serve(const httplib::Request& from, httplib::Response& to) {
  const_cast<httplib::Request&>(from).ranges.clear();  // Or httplib would apply them again.
  const MockRequest request = Recorded(from);
  Fault fault;
  {
    const std::lock_guard lock(mutex_);
    requests_.push_back(request);
    fault = fault_;
  }
  MockReply reply = handler_(request);
  if (fault) fault(request, reply);

  to.status = reply.status;
  for (const auto& [name, value] : reply.headers) to.set_header(name, value);
  const size_t size = reply.body.size();
  if (size == 0) return;
  if (reply.ending == MockReply::Ending::kChunked) {
    return to.set_chunked_content_provider(
        "application/octet-stream",
        [body = std::move(reply.body)](size_t /*offset*/, httplib::DataSink& sink) {
          const bool is_sent = sink.write(body.data(), body.size());
          sink.done();
          return is_sent;
        });
  }
  const size_t end = reply.ending == MockReply::Ending::kComplete ? size : size / 2;
  to.set_content_provider(size, "application/octet-stream",
                          [this, end, reply = std::move(reply), client_port = request.client_port](
                              size_t offset, size_t /*length*/, httplib::DataSink& sink) {
                            if (offset == end) {
                              if (reply.ending == MockReply::Ending::kReset)
                                ResetConnection(port_, client_port);
                              return false;
                            }
                            const size_t piece = std::min(end - offset, kPieceSize);
                            {
                              const std::lock_guard lock(mutex_);
                              bytes_sent_ += piece;
                            }
                            return sink.write(reply.body.data() + offset, piece);
                          });
}

void MockServer::SetFault(Fault fault) {
  const std::lock_guard lock(mutex_);
  fault_ = std::move(fault);
}

std::vector<MockRequest> MockServer::Requests() const {
  const std::lock_guard lock(mutex_);
  return requests_;
}

std::string MockServer::Transcript() const {
  std::string text;
  for (const MockRequest& request : Requests()) {
    text += request.target;
    for (const auto& [name, value] : request.headers) {
      const bool is_from_httplib = name.starts_with("remote_") || name.starts_with("local_");
      if (!is_from_httplib) text += " | " + name + ": " + value;
    }
    text += '\n';
  }
  return text;
}

uint64_t MockServer::BytesSent() const {
  const std::lock_guard lock(mutex_);
  return bytes_sent_;
}

void MockServer::Forget() {
  const std::lock_guard lock(mutex_);
  requests_.clear();
  bytes_sent_ = 0;
}

MockServer::Fault Always(MockReply reply) {
  return [reply = std::move(reply)](const MockRequest&, MockReply& sent) { sent = reply; };
}

MockServer::Fault FirstAttempts(MockServer::Fault fault) {
  struct Seen {
    std::mutex mutex;
    std::set<std::string> requests;

    bool IsNew(const MockRequest& request) {
      const std::lock_guard lock(mutex);
      return requests.insert(request.target + request.Header("range")).second;
    }
  };
  return [fault = std::move(fault), seen = std::make_shared<Seen>()](const MockRequest& request,
                                                                     MockReply& reply) {
    if (seen->IsNew(request)) fault(request, reply);
  };
}

void Gate::Hold() {
  std::unique_lock lock(mutex_);
  ++held_;
  changed_.notify_all();
  changed_.wait_for(lock, kPatience, [&] { return is_open_; });
  --held_;
}

bool Gate::AwaitArrival() {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, kPatience, [&] { return held_ > 0; });
}

bool Gate::IsHolding() const {
  const std::lock_guard lock(mutex_);
  return held_ > 0;
}

void Gate::Open() {
  const std::lock_guard lock(mutex_);
  is_open_ = true;
  changed_.notify_all();
}

DeadPort::DeadPort() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in loopback{};
  loopback.sin_family = AF_INET;
  loopback.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  REQUIRE(bind(socket_, reinterpret_cast<sockaddr*>(&loopback), sizeof loopback) == 0);
}

DeadPort::~DeadPort() { close(socket_); }

std::string DeadPort::address() const {
  return "127.0.0.1:" + std::to_string(PortOf(socket_, getsockname));
}

}  // namespace seqfs::test
