#include "tests/bench/proxy.h"

#include <absl/strings/str_replace.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cmath>

#include "container/base/fail.h"

namespace seqfs::bench {
namespace {

sockaddr_in Loopback(int port) { return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}}; }

// Accepted sockets inherit the option.
Descriptor NewSocket() {
  Descriptor made(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  setsockopt(made.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return made;
}

bool SendAll(const Descriptor& to, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t put = send(to.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (put < 0) return false;
    bytes.remove_prefix(put);
  }
  return true;
}

}  // namespace

void Link::Shape(std::chrono::milliseconds delay, double bits_per_second) {
  const std::lock_guard lock(mutex_);
  delay_ = delay;
  bits_per_second_ = bits_per_second;
}

void Link::CarryRequest() {
  ++requests_;
  std::unique_lock lock(mutex_);
  const auto delay = delay_;
  lock.unlock();
  std::this_thread::sleep_for(delay);
}

void Link::CarryReply(size_t size) {
  using std::chrono::nanoseconds;
  bytes_ += size;
  std::unique_lock lock(mutex_);
  if (bits_per_second_ == 0) return;
  // The slack makes up for sleeps that end late.
  const auto idle_since = std::chrono::steady_clock::now() - std::chrono::milliseconds(2);
  const nanoseconds needed(std::llround(8e9 * static_cast<double>(size) / bits_per_second_));
  const auto until = busy_until_ = std::max(busy_until_, idle_since) + needed;
  lock.unlock();
  std::this_thread::sleep_until(until);
}

Proxy::Proxy(Link& link, int server_port, const Proxy* next)
    : link_(link), server_port_(server_port), next_(next), listener_(NewSocket()) {
  sockaddr_in address = Loopback(0);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener_.get(), generic, size) != 0 || listen(listener_.get(), SOMAXCONN) != 0 ||
      getsockname(listener_.get(), generic, &size) != 0) {
    FailSystem("the proxy", "start");
  }
  port_ = ntohs(address.sin_port);
  acceptor_ = std::thread([this] { Accept(); });
}

Proxy::~Proxy() {
  shutdown(listener_.get(), SHUT_RDWR);
  acceptor_.join();
  for (const Connection& connection : connections_) shutdown(connection.client.get(), SHUT_RDWR);
}

void Proxy::Accept() {
  while (Descriptor client{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
    connections_.remove_if([](const Connection& old) { return old.is_done.load(); });
    Descriptor server = NewSocket();
    const sockaddr_in to = Loopback(server_port_);
    if (connect(server.get(), reinterpret_cast<const sockaddr*>(&to), sizeof to) != 0) continue;
    Connection& connection = connections_.emplace_back();
    connection.client = std::move(client);
    connection.server = std::move(server);
    connection.thread = std::jthread([this, &connection] {
      std::thread replies([&] { PassReplies(connection); });
      PassRequests(connection);
      shutdown(connection.server.get(), SHUT_RDWR);
      replies.join();
      connection.is_done = true;
    });
  }
}

void Proxy::PassRequests(const Connection& connection) {
  constexpr std::string_view kEnd = "\r\n\r\n";
  std::string pending;
  std::array<char, 8192> piece{};
  for (ssize_t got = 0; (got = read(connection.client.get(), piece.data(), piece.size())) > 0;) {
    pending.append(piece.data(), got);
    for (size_t end = 0; (end = pending.find(kEnd)) != std::string::npos;) {
      link_.CarryRequest();
      if (!SendAll(connection.server, pending.substr(0, end + kEnd.size()))) return;
      pending.erase(0, end + kEnd.size());
    }
  }
}

void Proxy::PassReplies(const Connection& connection) {
  std::string piece(256 << 10, '\0');
  for (ssize_t got = 0; (got = read(connection.server.get(), piece.data(), piece.size())) > 0;) {
    std::string_view reply(piece.data(), got);
    std::string redirected;
    if (next_ != nullptr) {
      // A redirect arrives in one piece, and keeps its length: free ports have five digits.
      redirected = reply;
      absl::StrReplaceAll(
          {{fmt::format(":{}/", next_->server_port_), fmt::format(":{}/", next_->port_)}},
          &redirected);
      reply = redirected;
    }
    link_.CarryReply(reply.size());
    if (!SendAll(connection.client, reply)) break;
  }
  shutdown(connection.client.get(), SHUT_RDWR);
}

}  // namespace seqfs::bench
