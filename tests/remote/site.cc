#include "tests/remote/site.h"

#include <filesystem>

namespace seqfs::test {

Site::Site(Service service, const Habits& habits, const Certificate* certificate) {
  std::filesystem::create_directories(Path(""));
  Isolate();
  switch (service) {
    case Service::kHttp:
      server_.emplace(WebServerOf(root_, habits), certificate);
      base_url_ = server_->url() + "/store/";
      break;
    case Service::kS3:
      server_.emplace(S3Of(root_, habits), certificate);
      base_url_ = "s3://store/";
      break;
    case Service::kWebHdfs:
      if (!habits.is_gateway) data_node_.emplace(DataNodeOf(root_), certificate);
      server_.emplace(NameNodeOf(root_, data_node_ ? data_node_->url() : "", habits), certificate);
      base_url_ = (certificate ? "swebhdfs://" : "webhdfs://") + server_->address() + "/store/";
      break;
  }
  Set("AWS_ENDPOINT_URL", server_->url());  // Always, so that no mistake leads to Amazon.
}

void Site::Isolate() {
  // Should seqfs ever pass over its endpoint, the request for Amazon ends at this port.
  Set("https_proxy", "http://" + dead_end_.address());
  Set("no_proxy", "127.0.0.1,localhost");
  Set("XDG_CACHE_HOME", scratch_ / "cache");
  Set("AWS_SHARED_CREDENTIALS_FILE", scratch_ / "credentials");
  Set("AWS_CONFIG_FILE", scratch_ / "config");
  Set("AWS_ACCESS_KEY_ID", "FROMVARIABLES");
  Set("AWS_SECRET_ACCESS_KEY", kSecretKey);
  Set("AWS_SESSION_TOKEN", kSessionToken);
  // A busy machine is never taken for a stalled server, and attempts still follow each other soon.
  Set("SEQFS_TIMEOUT", "600");
  Set("SEQFS_RETRY_PAUSE", "0.002");
}

std::string Site::Publish(const std::string& name, const Files& files) const {
  Store(Path(name), files);
  return Url(name);
}

size_t Site::RequestCount() const {
  return server_->Requests().size() + (data_node_ ? data_node_->Requests().size() : 0);
}

std::string Site::Transcript() const {
  return server_->Transcript() + (data_node_ ? data_node_->Transcript() : "");
}

void Site::Forget() {
  server().Forget();
  data_server().Forget();
}

const Files& FewFiles() {
  static const Files files{{"a", "1"}, {"deep/b", Random(1).Noise(20'000)}, {"empty", ""}};
  return files;
}

const Files& DistantFiles() {
  static const Files files = [] {
    Random random(2);
    return Files{{"a/file", random.Noise(3000)}, {"b", random.Noise(2 << 20)},
                 {"c/file", random.Noise(3000)}, {"d", random.Noise(2 << 20)},
                 {"e/file", random.Noise(3000)}, {"f", random.Noise(2 << 20)}};
  }();
  return files;
}

Files WriteOddParts(const std::string& folder) {
  Files files;
  for (const std::string name : {"a b", "a+b", "a%41", "a&b=<c>", "a?b#c", "café", "part-00000"}) {
    const Files one{{"from " + name, name}};
    WriteFile(folder + '/' + name, HandMade(RecordsOf(one), 1).bytes);
    files.insert(one.begin(), one.end());
  }
  WriteFile(folder + "/_SUCCESS", "");
  return files;
}

Files Extracted(const std::string& url) {
  const Scratch scratch;
  REQUIRE_SUCCESS(Seqfs({"extract", url, scratch / "out"}));
  return ReadFiles(scratch / "out");
}

std::string FailureOf(const std::vector<std::string>& arguments) {
  const Outcome outcome = Seqfs(arguments);
  if (outcome.status != 1 || !outcome.out.empty()) {
    throw Error(EINVAL,
                "status " + std::to_string(outcome.status) + ": " + outcome.out + outcome.err);
  }
  return outcome.err;
}

}  // namespace seqfs::test
