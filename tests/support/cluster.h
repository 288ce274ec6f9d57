#pragma once

// Real servers on loopback, which end with this process. Their failures are thrown as Error.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/process.h"
#include "tests/support/scratch.h"

namespace seqfs::test::cluster {

// Whether the servers are installed and seqfs has remote storage; says so if not.
bool IsAvailable();

// The start of a command line that runs a class of tests/cluster, which may write into `folder`.
std::vector<std::string> JavaCommand(const std::string& folder);
// Without its newline. Throws if the child has ended.
std::string ReceiveLine(Process& child);
// Each ADDRESS:PORT that a process listens on, by TCP or UDP.
std::vector<std::string> ListeningAddresses(pid_t process);

using Variables = std::map<std::string, std::string>;

// While it exists, seqfs sees these settings and none of the user's. An empty value unsets.
class Client {
 public:
  explicit Client(const Variables& variables, const Variables& changes = {});
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  void Set(const std::string& name, const std::string& value);

 private:
  Variables before_;
};

// Paths on a server have no leading slash.
class Server {
 public:
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  virtual ~Server() = default;

  [[nodiscard]] virtual std::string Url(const std::string& path) const = 0;
  // What a client needs to read everything.
  [[nodiscard]] virtual Variables Access() const = 0;
  // The most names in one reply to a listing.
  [[nodiscard]] virtual size_t PageSize() const = 0;
  // Copies a folder to a new path, or a file to any, with a client other than seqfs.
  virtual void Put(const std::string& local, const std::string& path) = 0;

  [[nodiscard]] pid_t id() const { return process_->id(); }
  // The certificate of the authority that signed this server's.
  [[nodiscard]] std::string authority() const { return folder_ / "authority.pem"; }

 protected:
  Server();

  Scratch folder_;
  std::optional<Process> process_;
};

// Hadoop's MiniDFSCluster: a NameNode and a DataNode.
class Hdfs final : public Server {
 public:
  // kKerberos brings its own KDC, and has only TLS.
  enum class Security { kSimple, kKerberos };

  Hdfs(Security security, size_t block_size, size_t page_size);

  [[nodiscard]] std::string Url(const std::string& path) const override;
  [[nodiscard]] Variables Access() const override;
  [[nodiscard]] size_t PageSize() const override { return page_size_; }
  void Put(const std::string& local, const std::string& path) override;

  // "rpc", "http" or "https" of the NameNode, or the DataNode's HTTP port, "data".
  int Port(const std::string& name);
  // Runs `hdfs dfs` as the superuser.
  void Dfs(const std::string& arguments);
  // Creates the file if need be. Readers can see the bytes, and the file stays open until Close.
  void Append(const std::string& path, const std::string& bytes);
  // Starts a file as a writer does that never flushes. HDFS sends it on in packets of nearly 64
  // KiB, so `bytes` should fill one packet and not two. Returns how many of them readers can see.
  uint64_t Stream(const std::string& path, const std::string& bytes);
  void Close(const std::string& path);
  // The length that the NameNode knows.
  uint64_t ListedLength(const std::string& path);
  void Snapshot(const std::string& folder, const std::string& name);
  // Returns a cache with the user's Kerberos ticket.
  std::string LogIn(const std::string& user);
  // Writes a delegation token to `file`, as `hdfs fetchdt` does. Returns its form for URLs.
  std::string FetchToken(const std::string& user, const std::string& file);
  void CancelToken(const std::string& user, const std::string& token);

 private:
  std::string Ask(const std::string& request);
  std::string Write(const std::string& way, const std::string& path, const std::string& bytes);

  size_t page_size_;
  std::string origin_;
};

// SeaweedFS's S3 gateway, with one bucket.
class S3 final : public Server {
 public:
  enum class Readers { kSigned, kAnyone };

  static constexpr const char* kBucket = "bucket";
  static constexpr const char* kKey = "AKIAOWNEROFTHEBUCKET";
  static constexpr const char* kSecret = "the/owner+s/own/secret";

  explicit S3(Readers readers);
  ~S3() override;

  [[nodiscard]] std::string Url(const std::string& path) const override;
  [[nodiscard]] Variables Access() const override;
  [[nodiscard]] size_t PageSize() const override { return 1000; }
  void Put(const std::string& local, const std::string& path) override;

  [[nodiscard]] int port() const { return ports_.at("s3.port"); }
  [[nodiscard]] int tls_port() const { return ports_.at("s3.port.https"); }
  // A key, a secret and a session token from the server's STS, as AWS_* variables.
  [[nodiscard]] Variables AssumeRole() const;

 private:
  [[nodiscard]] std::string Endpoint() const;

  std::vector<Descriptor> reserved_;
  std::map<std::string, int> ports_;  // By SeaweedFS's option.
};

}  // namespace seqfs::test::cluster
