#include <filesystem>

#include "tests/remote/site.h"

namespace seqfs::test {
namespace {

// "user:hush" in Base64.
constexpr const char* kBasicCredentials = "Basic dXNlcjpodXNo";

std::string WithPassword(std::string url) { return url.insert(url.find("//") + 2, "user:hush@"); }

// Each way in which `site` can be given a secret.
std::vector<std::string> SecretUrls(Service service, const Site& site, const std::string& name) {
  const std::string url = site.Url(name);
  if (service == Service::kHttp) return {WithPassword(url), url + "?signature=hush"};
  return {service == Service::kWebHdfs ? url + "?delegation=token-hush" : url};
}

void CheckHasNoSecret(const std::string& text) {
  CHECK_MESSAGE(!Contains(text, Site::kSecret), text);
  CHECK_MESSAGE(!Contains(text, kBasicCredentials), text);
}

bool HasOpenssl() {
  return Needs(Shell("/", "command -v openssl").status == 0, "the openssl command");
}

}  // namespace

TEST_SUITE_BEGIN("remote");

TEST_CASE("credentials do not follow a redirect to another server") {
  for (const Service service : {Service::kHttp, Service::kS3}) {
    Site site(service);
    site.Publish("c.seq", FewFiles());
    MockServer other(WebServerOf(site.root()));
    site.server().SetFault([&](const MockRequest& request, MockReply& reply) {
      if (request.parameters.contains("list-type")) return;
      reply = RedirectTo(other.url() + request.path);
      reply.headers["Set-Cookie"] = "session=hush; Path=/";
    });
    for (const std::string& url : SecretUrls(service, site, "c.seq")) {
      site.Forget();
      other.Forget();
      CHECK_SAME(Extracted(url), FewFiles());
      const std::string sent = site.Transcript();
      CHECK_MESSAGE((Contains(sent, Site::kSecret) || Contains(sent, kBasicCredentials)), sent);
      REQUIRE_FALSE(other.Requests().empty());
      CheckHasNoSecret(other.Transcript());
      for (const MockRequest& request : other.Requests())
        CHECK(request.Header("authorization") == "");
    }
  }
}

TEST_CASE("a NameNode's cookie goes to no DataNode") {
  Site site(Service::kWebHdfs);
  site.server().SetFault([](const MockRequest&, MockReply& reply) {
    reply.headers["Set-Cookie"] = "hadoop.auth=\"u=me&s=hush\"; Path=/; HttpOnly";
  });
  CHECK_SAME(Extracted(site.Publish("c", FewFiles())), FewFiles());
  REQUIRE_FALSE(site.data_server().Requests().empty());
  CheckHasNoSecret(site.data_server().Transcript());
}

TEST_CASE("a proxy that the variables name gets nothing of WebHDFS") {
  if (!HasOpenssl()) return;
  const Certificate certificate;
  MockServer proxy([](const MockRequest&) { return MockReply{403}; });
  const auto use_proxy = [&](Site& site) {
    site.Set("SSL_CERT_FILE", certificate.path);
    site.Set("no_proxy", "");
    for (const char* name : {"http_proxy", "https_proxy", "ALL_PROXY"}) site.Set(name, proxy.url());
  };
  for (const bool is_secure : {false, true}) {
    Site site(Service::kWebHdfs, {}, is_secure ? &certificate : nullptr);
    use_proxy(site);
    CHECK_SAME(Extracted(site.Publish("c", FewFiles()) + "?delegation=token-hush"), FewFiles());
    CHECK(proxy.Transcript() == "");
  }
  // These go through it, as curl and the AWS CLI do.
  for (const Service service : {Service::kHttp, Service::kS3}) {
    Site site(service);
    use_proxy(site);
    CHECK_SAYS(FailureOf({"ls", site.Publish("c.seq", FewFiles())}), "403");
    CHECK(site.RequestCount() == 0);
  }
}

TEST_CASE("TLS needs a trusted certificate for the right name") {
  if (!HasOpenssl()) return;
  const Certificate certificate;
  for (const Service service : kServices) {
    Site site(service, {}, &certificate);
    const std::string url = site.Publish("c.seq", FewFiles());
    CHECK_SAYS(FailureOf({"ls", url}), "certificate");
    CHECK(site.RequestCount() == 0);
    site.Set("SSL_CERT_FILE", certificate.path);
    CHECK_SAME(Extracted(url), FewFiles());
  }
  const Certificate of_another("DNS:another.invalid");
  Site site(Service::kHttp, {}, &of_another);
  site.Set("SSL_CERT_FILE", of_another.path);
  CHECK_SAYS(FailureOf({"ls", site.Publish("c.seq", FewFiles())}), "certificate");
  CHECK(site.RequestCount() == 0);
}

TEST_CASE("TLS is not given up for a redirect") {
  if (!HasOpenssl()) return;
  const Certificate certificate;
  for (const Service service : kServices) {
    Site site(service, {}, &certificate);
    site.Set("SSL_CERT_FILE", certificate.path);
    const std::string url = site.Publish("c.seq", FewFiles());
    const MockServer plain(WebServerOf(site.root()));
    site.server().SetFault([&](const MockRequest& request, MockReply& reply) {
      const bool is_for_bytes = reply.status == 206 || reply.status == 307;
      if (is_for_bytes) reply = RedirectTo(plain.url() + request.target);
    });
    CHECK_SAYS(FailureOf({"ls", url}), "redirect");
    CHECK(plain.Requests().empty());
  }
}

TEST_CASE("a mount shows no secret in /proc, in its log or in the cache") {
  if (!CanMount()) return;
  for (const Service service : kServices) {
    Site site(service);
    // Foreign, so that its scan is cached.
    WriteFile(site.Path("c.seq"), HandMade(RecordsOf(DistantFiles()), 1).bytes);
    for (const std::string& url : SecretUrls(service, site, "c.seq")) {
      Mount mount(url);
      CHECK(ReadFile(mount / "c/file") == DistantFiles().at("c/file"));
      const std::string shown =
          Shell("/proc", "grep -F " + mount.path() + " mounts; tr '\\0' ' ' <" +
                             std::to_string(mount.daemon().id()) + "/cmdline")
              .out;
      CHECK_SAYS(shown, "c.seq " + mount.path() + " fuse.seqfs");
      CHECK_SAYS(shown, "mount -f");
      CheckHasNoSecret(shown);
      CheckHasNoSecret(mount.Unmount());
    }
    const Files cached = ReadFiles(site / "cache");
    CHECK_FALSE(cached.empty());
    for (const auto& [name, content] : cached) CheckHasNoSecret(name + content);
  }
}

TEST_CASE("messages show no secret, even if the server repeats it") {
  for (const Service service : kServices) {
    Site site(service);
    site.Publish("c.seq", FewFiles());
    for (const std::string& url : SecretUrls(service, site, "c.seq")) {
      site.server().Heal();
      const Outcome info = Seqfs({"info", url});
      CHECK_SAYS(info.out, "c.seq");
      CheckHasNoSecret(info.out + info.err);
      const Outcome check = Seqfs({"check", url});
      CHECK_SAYS(check.out, "sound");
      CheckHasNoSecret(check.out + check.err);

      site.server().SetFault([&](const MockRequest& request, MockReply& reply) {
        const std::string token = request.Header("x-amz-security-token");
        if (service == Service::kS3) {
          reply = {403, "<Error><Code>InvalidToken</Code><Message>Bad: " + token +
                            "</Message><Token-0>" + token + "</Token-0></Error>"};
        } else {
          reply = HadoopFailure(403, "java.io.IOException", "Cannot serve " + request.target);
        }
      });
      CheckHasNoSecret(FailureOf({"ls", url}));
      site.server().SetFault([](const MockRequest& request, MockReply& reply) {
        reply = RedirectTo(request.path + "?signature=hush");
      });
      CheckHasNoSecret(FailureOf({"ls", url}));
    }
  }
}

TEST_CASE("a mistaken command line shows no secret") {
  Site site(Service::kHttp);
  const std::string url = WithPassword(site.Publish("c.seq", FewFiles())) + "?signature=hush";
  const std::string place = "://user:hush@" + site.server().address() + "/c?delegation=token-hush";
  for (const std::vector<std::string>& command :
       {std::vector<std::string>{url},
        {"lss", url},
        {"info", "one", url},
        {"ls", "--fast", url},
        {"cat", url, "missing"},
        {"mount", url, site / "mnt", "-o", "fast"},
        {"unmount", url},
        {"commit", url},
        {"pack", url, site.root()},
        {"pack", site / "new", url},
        {"convert", site.Path("c.seq"), url},
        {"extract", site.Path("c.seq"), url},
        {"ls", "hdfs" + place},
        {"ls", "gopher" + place},
        {"ls", "s3://key:hush/hush@store/c"},
        {"ls", "http://user:hush@127.0.0.1:port/c?signature=hush"}}) {
    INFO(command.front(), " ", command.back());
    const Outcome outcome = Seqfs(command);
    CHECK(outcome.status != 0);
    CheckHasNoSecret(outcome.out + outcome.err);
  }
}

TEST_SUITE_END();

}  // namespace seqfs::test
