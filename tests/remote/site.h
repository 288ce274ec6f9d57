#pragma once

// Containers behind a mock, and an environment in which seqfs can reach nothing else.

#include <array>
#include <optional>

#include "tests/remote/mock_services.h"
#include "tests/support/cluster.h"
#include "tests/support/library.h"
#include "tests/support/mount.h"

namespace seqfs::test {

enum class Service { kHttp, kS3, kWebHdfs };
constexpr std::array kServices{Service::kHttp, Service::kS3, Service::kWebHdfs};

constexpr size_t kMostAttempts = 6;

class Site {
 public:
  // They contain kSecret, as does every other secret in these tests.
  static constexpr const char* kSecretKey = "key-hush";
  static constexpr const char* kSessionToken = "token-hush";
  static constexpr const char* kSecret = "hush";

  explicit Site(Service service, const Habits& habits = {},
                const Certificate* certificate = nullptr);

  // Where to put a container, and how seqfs then reaches it.
  [[nodiscard]] std::string Path(const std::string& name) const { return root_ + "/store/" + name; }
  [[nodiscard]] std::string Url(const std::string& name) const { return base_url_ + name; }
  // Stores `files` under `name`, and returns the URL.
  std::string Publish(const std::string& name, const Files& files) const;
  // A path that is not served.
  std::string operator/(const std::string& name) const { return scratch_ / name; }
  [[nodiscard]] const std::string& root() const { return root_; }

  // An empty value unsets.
  void Set(const std::string& name, const std::string& value) { client_.Set(name, value); }

  // The one that the URL names, and the one that sends the bytes of files.
  MockServer& server() { return *server_; }
  MockServer& data_server() { return data_node_ ? *data_node_ : *server_; }

  // Of both servers together.
  [[nodiscard]] size_t RequestCount() const;
  [[nodiscard]] std::string Transcript() const;
  void Forget();

 private:
  void Isolate();

  Scratch scratch_;
  DeadPort dead_end_;
  cluster::Client client_{cluster::Variables{}};
  std::string root_ = scratch_ / "served";
  std::optional<MockServer> data_node_;
  std::optional<MockServer> server_;
  std::string base_url_;
};

const Files& FewFiles();
// "a/file", "c/file" and "e/file", so far apart that reading one does not fetch another.
const Files& DistantFiles();

// A job's output with one file in each part, under names that need escaping. Returns the files.
Files WriteOddParts(const std::string& folder);

// Requires that `seqfs extract` succeeds.
Files Extracted(const std::string& url);
// The message of a command. Throws unless it has status 1 and no output.
std::string FailureOf(const std::vector<std::string>& arguments);

}  // namespace seqfs::test
