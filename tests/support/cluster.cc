#include "tests/support/cluster.h"

#include <absl/strings/str_split.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <csignal>
#include <cstdlib>

#include "container/base/fail.h"

namespace seqfs::test::cluster {
namespace {

constexpr const char* kMakeCertificates = R"(
  new() { openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 "$@"; }
  new -subj /CN=authority -keyout authority.key -out authority.pem
  new -subj /CN=localhost -keyout server.key -out server.pem -CA authority.pem \
    -CAkey authority.key -addext basicConstraints=CA:FALSE \
    -addext subjectAltName=DNS:localhost,IP:127.0.0.1
  openssl pkcs12 -export -in server.pem -inkey server.key -passout pass:password -out server.p12)";

constexpr const char* kRoles = R"({
  "sts": {"tokenDuration": "1h", "maxSessionLength": "1h", "issuer": "test",
          "signingKey": "MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="},
  "policy": {"defaultEffect": "Deny", "storeType": "memory"},
  "policies": [{"name": "read", "document": {"Version": "2012-10-17", "Statement": [
    {"Effect": "Allow", "Action": ["s3:Get*", "s3:List*"], "Resource": ["*"]}]}}],
  "roles": [{"roleName": "reader", "roleArn": "arn:aws:iam::role/reader",
    "attachedPolicies": ["read"], "trustPolicy": {"Version": "2012-10-17", "Statement": [
      {"Effect": "Allow", "Principal": "*", "Action": ["sts:AssumeRole"]}]}}]})";

std::string Installed(const std::string& name) {
  const char* folder = std::getenv("SEQFS_CLUSTER");
  if (folder == nullptr) Fail(ENOENT, "SEQFS_CLUSTER is not set");
  return fmt::format("{}/{}", folder, name);
}

std::string OutputOf(Outcome outcome) {
  if (outcome.status != 0) Fail(EIO, "{}{}", outcome.out, outcome.err);
  return std::move(outcome.out);
}

// While `held` lives, the kernel gives these ports to nobody else. A server that names one, and
// sets SO_REUSEADDR as Go does, can still listen on it.
std::map<std::string, int> ReservePorts(const std::vector<std::string>& names,
                                        std::vector<Descriptor>& held) {
  std::map<std::string, int> ports;
  for (const std::string& name : names) {
    const int number = held.emplace_back(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)).get();
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    const int yes = 1;
    if (setsockopt(number, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
        bind(number, generic, size) != 0 || getsockname(number, generic, &size) != 0) {
      FailSystem("a port", "find");
    }
    ports[name] = ntohs(address.sin_port);
  }
  return ports;
}

std::string ElementOf(const std::string& xml, const std::string& name) {
  const size_t tag = xml.find('<' + name + '>');
  if (tag == std::string::npos) Fail(EIO, "no {} in {}", name, xml);
  const size_t start = tag + name.size() + 2;
  return xml.substr(start, xml.find('<', start) - start);
}

}  // namespace

bool IsAvailable() {
  return Needs(SEQFS_REMOTE != 0, "a build with remote storage") &&
         Needs(std::getenv("SEQFS_CLUSTER") != nullptr, "the servers of `scripts/test cluster`");
}

std::vector<std::string> JavaCommand(const std::string& folder) {
  // Spark asks for the address before it reads its settings.
  return {"env",
          "SPARK_LOCAL_IP=127.0.0.1",
          "java",
          "-XX:+UseSerialGC",
          "-Djava.net.preferIPv4Stack=true",
          "-Djava.io.tmpdir=" + folder,
          "-Dstdout.encoding=UTF-8",
          "-Dfile.encoding=UTF-8",
          "--add-opens=java.base/java.lang.invoke=ALL-UNNAMED",
          "--add-opens=java.base/java.net=ALL-UNNAMED",
          "--add-opens=java.base/java.nio=ALL-UNNAMED",
          "--add-opens=java.base/java.util=ALL-UNNAMED",
          "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
          "-cp",
          fmt::format("{}:{}:{}", folder, Installed("classes"), ReadFile(Installed("jars")))};
}

std::string ReceiveLine(Process& child) {
  std::string line;
  for (std::string byte; (byte = child.Receive(1)) != "\n"; line += byte) {
    if (byte.empty()) Fail(EIO, "a JVM has ended: {}", child.Wait().err);
  }
  return line;
}

std::vector<std::string> ListeningAddresses(pid_t process) {
  const std::string script = fmt::format("ss -Hltunp | awk '/pid={},/ {{ print $5 }}'", process);
  return absl::StrSplit(OutputOf(Shell("/", script)), '\n', absl::SkipEmpty());
}

Client::Client(const Variables& variables, const Variables& changes) {
  std::vector<std::string> inherited;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(*entry, std::string_view(*entry).find('='));
    if (name.starts_with("AWS_") || name.starts_with("HADOOP_") || name.starts_with("KRB5") ||
        name.starts_with("SSL_CERT_") || name.ends_with("_proxy") || name.ends_with("_PROXY")) {
      inherited.push_back(name);
    }
  }
  for (const std::string& name : inherited) Set(name, "");
  for (const auto& [name, value] : variables) Set(name, value);
  for (const auto& [name, value] : changes) Set(name, value);
}

Client::~Client() {
  for (const auto& [name, value] : before_) Set(name, value);
}

void Client::Set(const std::string& name, const std::string& value) {
  const char* old = std::getenv(name.c_str());
  before_.try_emplace(name, old == nullptr ? "" : old);
  if (value.empty()) {
    unsetenv(name.c_str());
  } else {
    setenv(name.c_str(), value.c_str(), 1);
  }
}

Server::Server() { OutputOf(Shell(folder_.path(), kMakeCertificates)); }

Hdfs::Hdfs(Security security, size_t block_size, size_t page_size) : page_size_(page_size) {
  const bool is_secure = security == Security::kKerberos;
  std::vector<std::string> command = JavaCommand(folder_.path());
  command.insert(command.end(), {"HdfsServer", folder_.path(), is_secure ? "kerberos" : "simple",
                                 std::to_string(block_size), std::to_string(page_size)});
  const Client clean({});
  process_.emplace(command);
  // The name is that of the Kerberos principal.
  origin_ = is_secure ? fmt::format("swebhdfs://localhost:{}", Port("https"))
                      : fmt::format("webhdfs://127.0.0.1:{}", Port("http"));
}

std::string Hdfs::Ask(const std::string& request) {
  process_->Send(request + '\n');
  const std::string reply = ReceiveLine(*process_);
  if (!reply.starts_with("ok ")) Fail(EIO, "HDFS: {}: {}", request, reply);
  return reply.substr(3);
}

std::string Hdfs::Url(const std::string& path) const { return origin_ + '/' + path; }

Variables Hdfs::Access() const {
  return {{"SSL_CERT_FILE", authority()},
          {"KRB5_CONFIG", folder_ / "krb5.conf"},
          {"KRB5CCNAME", folder_ / "no-tickets"}};
}

void Hdfs::Put(const std::string& local, const std::string& path) {
  Ask(fmt::format("put\t{}\t/{}", local, path));
}

int Hdfs::Port(const std::string& name) { return std::stoi(Ask("port\t" + name)); }

void Hdfs::Dfs(const std::string& arguments) {
  if (Ask("dfs\t" + arguments) != "0") Fail(EIO, "hdfs dfs {} has failed", arguments);
}

std::string Hdfs::Write(const std::string& way, const std::string& path, const std::string& bytes) {
  WriteFile(folder_ / "written", bytes);
  return Ask(fmt::format("{}\t{}\t/{}", way, folder_ / "written", path));
}

void Hdfs::Append(const std::string& path, const std::string& bytes) {
  Write("append", path, bytes);
}

uint64_t Hdfs::Stream(const std::string& path, const std::string& bytes) {
  return std::stoull(Write("stream", path, bytes));
}

void Hdfs::Close(const std::string& path) { Ask("close\t/" + path); }

uint64_t Hdfs::ListedLength(const std::string& path) {
  return std::stoull(Ask("length\t/" + path));
}

void Hdfs::Snapshot(const std::string& folder, const std::string& name) {
  Ask(fmt::format("snapshot\t/{}\t{}", folder, name));
}

std::string Hdfs::LogIn(const std::string& user) { return Ask("kinit\t" + user); }

std::string Hdfs::FetchToken(const std::string& user, const std::string& file) {
  return Ask(fmt::format("token\t{}\t{}", user, file));
}

void Hdfs::CancelToken(const std::string& user, const std::string& token) {
  Ask(fmt::format("cancel\t{}\t{}", user, token));
}

S3::S3(Readers readers)
    : ports_(ReservePorts(
          {"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port",
           "filer.port.grpc", "s3.port", "s3.port.grpc", "s3.port.https"},
          reserved_)) {
  WriteFile(folder_ / "roles.json", kRoles);
  WriteFile(folder_ / "users.json",
            fmt::format(R"({{"identities": [{{"name": "owner", "actions": ["Admin"],
                              "credentials": [{{"accessKey": "{}", "secretKey": "{}"}}]}}{}]}})",
                        kKey, kSecret,
                        readers == Readers::kAnyone
                            ? R"(, {"name": "anonymous", "actions": ["Read", "List"]})"
                            : ""));
  std::vector<std::string> command = absl::StrSplit(
      "server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none "
      "-volume.max=100 -volume.minFreeSpace=0 -filer.localSocket=filer.sock -s3 "
      "-s3.localSocket=s3.sock -s3.port.iceberg=0 -s3.config=users.json -s3.iam.config=roles.json "
      "-s3.cert.file=server.pem -s3.key.file=server.key",
      ' ');
  command.insert(command.begin(), {"setpriv", "--pdeathsig", "KILL", "env", "-i", "-C",
                                   folder_.path(), Installed("s3/bin/weed")});
  for (const auto& [option, number] : ports_) {
    command.push_back(fmt::format("-{}={}", option, number));
  }
  process_.emplace(command);
  const Outcome started =
      Process({"curl", "-fsS", "--noproxy", "*", "--retry", "300", "--retry-delay", "1",
               "--retry-all-errors", Endpoint() + "/status"})
          .Wait();
  if (started.status != 0) {
    process_->Signal(SIGKILL);
    Fail(EIO, "SeaweedFS does not start: {}", process_->Wait().err);
  }
}

S3::~S3() {
  // No option moves these out of /tmp.
  for (const std::string service : {"master", "volume", "filer", "s3"}) {
    unlink(fmt::format("/tmp/seaweedfs-{}-grpc-{}.sock", service, ports_[service + ".port.grpc"])
               .c_str());
  }
}

std::string S3::Endpoint() const { return fmt::format("http://127.0.0.1:{}", port()); }

std::string S3::Url(const std::string& path) const {
  return fmt::format("s3://{}/{}", kBucket, path);
}

Variables S3::Access() const {
  // Should seqfs ever pass over its endpoint, the proxy makes the request for Amazon end here.
  return {{"AWS_ENDPOINT_URL", Endpoint()},
          {"https_proxy", Endpoint()},
          {"no_proxy", "127.0.0.1,localhost"},
          {"AWS_ACCESS_KEY_ID", kKey},
          {"AWS_SECRET_ACCESS_KEY", kSecret},
          {"AWS_SHARED_CREDENTIALS_FILE", folder_ / "no-credentials"},
          {"AWS_CONFIG_FILE", folder_ / "no-config"}};
}

void S3::Put(const std::string& local, const std::string& path) {
  OutputOf(Process({"env", "-i", Installed("s3/bin/rclone"), "copyto", "--ignore-times",
                    "--config=", "--s3-provider=SeaweedFS", "--s3-endpoint=" + Endpoint(),
                    "--s3-access-key-id", kKey, "--s3-secret-access-key", kSecret, local,
                    fmt::format(":s3:{}/{}", kBucket, path)})
               .Wait());
}

Variables S3::AssumeRole() const {
  const std::string form =
      "Action=AssumeRole&Version=2011-06-15&RoleSessionName=test&RoleArn=arn:aws:iam::role/reader";
  const std::string reply =
      OutputOf(Process({"curl", "-sS", "--noproxy", "*", "--aws-sigv4", "aws:amz:us-east-1:sts",
                        "--user", fmt::format("{}:{}", kKey, kSecret), "--data", form, Endpoint()})
                   .Wait());
  return {{"AWS_ACCESS_KEY_ID", ElementOf(reply, "AccessKeyId")},
          {"AWS_SECRET_ACCESS_KEY", ElementOf(reply, "SecretAccessKey")},
          {"AWS_SESSION_TOKEN", ElementOf(reply, "SessionToken")}};
}

}  // namespace seqfs::test::cluster
