#pragma once

#include <atomic>
#include <chrono>
#include <list>
#include <mutex>
#include <thread>

#include "container/base/descriptor.h"

namespace seqfs::bench {

// The network between a client and its servers, shared by all connections.
class Link {
 public:
  // A rate of 0 is no limit. Not while requests are under way.
  void Shape(std::chrono::milliseconds delay, double bits_per_second);
  // These count, and wait as long as the network would take.
  void CarryRequest();
  void CarryReply(size_t size);

  [[nodiscard]] uint64_t requests() const { return requests_; }
  [[nodiscard]] uint64_t bytes() const { return bytes_; }

 private:
  std::atomic<uint64_t> requests_ = 0;
  std::atomic<uint64_t> bytes_ = 0;
  std::mutex mutex_;  // Guards the rest.
  std::chrono::milliseconds delay_{};
  double bits_per_second_ = 0;
  std::chrono::steady_clock::time_point busy_until_;
};

// Passes HTTP requests without bodies to a loopback port, over a Link.
class Proxy {
 public:
  // Redirects to the server behind `next` are turned to `next` itself.
  Proxy(Link& link, int server_port, const Proxy* next = nullptr);
  Proxy(const Proxy&) = delete;
  Proxy& operator=(const Proxy&) = delete;
  ~Proxy();

  [[nodiscard]] int port() const { return port_; }

 private:
  struct Connection {
    Descriptor client;
    Descriptor server;
    std::atomic<bool> is_done = false;
    std::jthread thread;  // Last, so that it ends first.
  };

  void Accept();
  void PassRequests(const Connection& connection);
  void PassReplies(const Connection& connection);

  Link& link_;
  int server_port_;
  const Proxy* next_;
  Descriptor listener_;
  int port_ = 0;
  std::list<Connection> connections_;  // Only the acceptor's, while it runs.
  std::thread acceptor_;
};

}  // namespace seqfs::bench
