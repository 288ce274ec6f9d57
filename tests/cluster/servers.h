#pragma once

// What the tests on real servers share. Each server starts when it is first asked for.

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "tests/support/cluster.h"
#include "tests/support/mount.h"

namespace seqfs::test::cluster {

constexpr size_t kBlockSize = 128 << 10;
constexpr size_t kPageSize = 3;

// Each needs escaping in a URL, or looks as if it had been escaped.
constexpr std::array kAwkwardNames{"a b",   "a%20b", "a+b", "100%",    "day=1&x",
                                   "what?", "a?b=c", "#1",  "café ☕", "a;b,~'(*)@"};

// Every seed gives the same sizes and offsets.
inline Files NoiseFiles(uint64_t seed, const std::string& prefix, size_t count, size_t size) {
  Random random(seed);
  Files files;
  for (size_t i = 0; i < count; ++i) files[fmt::format("{}{:04}", prefix, i)] = random.Noise(size);
  return files;
}

inline Hdfs& SimpleHdfs() {
  static Hdfs server(Hdfs::Security::kSimple, kBlockSize, kPageSize);
  return server;
}

inline Hdfs& SecureHdfs() {
  static Hdfs server(Hdfs::Security::kKerberos, kBlockSize, kPageSize);
  return server;
}

inline S3& PrivateS3() {
  static S3 server(S3::Readers::kSigned);
  return server;
}

// Makes a subcase for each service, so that the test runs once for each.
inline Server& EachServer() {
  Server* server = nullptr;
  SUBCASE("WebHDFS") { server = &SimpleHdfs(); }
  SUBCASE("S3") { server = &PrivateS3(); }
  return server != nullptr ? *server : SimpleHdfs();
}

// Returns the log, which may only say that the mount is read-only.
inline std::string UnmountQuietly(Mount& mount) {
  std::string log = mount.Unmount();
  CHECK_SAYS(log, "read-only");
  CHECK_MESSAGE(std::count(log.begin(), log.end(), '\n') == 1, log);
  return log;
}

inline void CheckListensOnLoopback(pid_t process) {
  const std::vector<std::string> addresses = ListeningAddresses(process);
  CHECK(!addresses.empty());
  for (const std::string& address : addresses) {
    CHECK_MESSAGE(address.starts_with("127.0.0.1:"), address);
  }
}

}  // namespace seqfs::test::cluster
