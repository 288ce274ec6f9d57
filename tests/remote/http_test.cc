#include <filesystem>

#include "tests/remote/site.h"

namespace seqfs::test {

TEST_SUITE_BEGIN("remote");

TEST_CASE("http: a file is read with its hidden folder, and without") {
  Site site(Service::kHttp);
  WriteFiles(site / "tree", FewFiles());
  std::filesystem::create_symlink("deep/b", site / "tree/link");
  REQUIRE_SUCCESS(Seqfs({"pack", site.Path("a b.seq"), site / "tree"}));
  const std::string url = site.Url("a%20b.seq");
  CHECK(Seqfs({"ls", "-lR", url}).out == Seqfs({"ls", "-lR", site.Path("a b.seq")}).out);
  CHECK(Seqfs({"cat", url, "link"}).out == FewFiles().at("deep/b"));
  CHECK(Seqfs({"check", url}).err == "");
  CHECK_SAYS(Seqfs({"check", url + "?signed"}).err, "its hidden folder is not found");

  REQUIRE(std::filesystem::remove_all(site.Path(".a b.seq.seqfs")) > 0);
  CHECK_SAME(Extracted(url), FewFiles());
  // A public bucket that may not be listed answers so for whatever it lacks.
  site.server().SetFault([](const MockRequest&, MockReply& reply) {
    if (reply.status == 404) reply = S3Failure(403, "AccessDenied");
  });
  CHECK_SAME(Extracted(url), FewFiles());
}

TEST_CASE("http: a MapFile is named by its folder or its data") {
  Site site(Service::kHttp);
  site.Publish("c.map", FewFiles());
  const auto check_all = [&] {
    for (const std::string name : {"c.map/data", "c.map", "c.map/"}) {
      CHECK_SAME(Extracted(site.Url(name)), FewFiles());
      CHECK_SAYS(Seqfs({"info", site.Url(name)}).out, "MapFile");
    }
  };
  check_all();
  site.server().SetFault([](const MockRequest& request, MockReply& reply) {
    if (request.path == "/store/c.map") reply = RedirectTo("/store/c.map/");
    if (request.path == "/store/c.map/") reply = {200, "<html>Index of c.map</html>"};
  });
  check_all();
  site.Publish("parts", FewFiles());
  CHECK_SAYS(FailureOf({"ls", site.Url("parts")}), "cannot list a folder");
}

TEST_CASE("http: a signed URL is sent as it is, and nothing else is asked for") {
  Site site(Service::kHttp);
  const std::string query = "?X-Amz-Credential=A%2Fb%2Fc&X-Amz-Signature=hush%2B/..//%3d";
  site.Publish("c.seq", FewFiles());
  site.Publish("c.map", FewFiles());
  for (const std::string name : {"c.seq", "c.map/data"}) {
    site.Forget();
    CHECK_SAME(Extracted(site.Url(name) + query), FewFiles());
    for (const MockRequest& request : site.server().Requests())
      CHECK(request.target == "/store/" + name + query);
  }
}

TEST_CASE("http: a missing file, a forbidden one and a web page are told apart") {
  Site site(Service::kHttp);
  CHECK_SAYS(FailureOf({"ls", site.Url("missing.seq")}), "no such file");
  WriteFile(site.Path("page"), "<html>Please log in</html>");
  CHECK_SAYS(FailureOf({"ls", site.Url("page")}), "not a SequenceFile");
  for (const int status : {401, 403}) {
    site.server().SetFault(Always({status}));
    CHECK_SAYS(FailureOf({"ls", site.Url("page")}), std::to_string(status));
  }
}

TEST_CASE("http: a server that ignores Range is refused, without a download") {
  Site site(Service::kHttp);
  // Far more than the buffers of a socket take.
  const std::string whole = HandMade({{AsText("a"), AsBytes(std::string(32 << 20, 'x'))}}, 1).bytes;
  site.server().SetFault([&](const MockRequest& request, MockReply& reply) {
    if (request.path == "/store/c.seq") reply = {200, whole};
  });
  CHECK_SAYS(FailureOf({"ls", site.Url("c.seq")}), "Range");
  CHECK(site.server().BytesSent() < whole.size() / 2);
}

TEST_CASE("http: bytes from another range than the one asked for are not used") {
  Site site(Service::kHttp);
  Container container(site.Publish("c.seq", DistantFiles()));
  CHECK(Get(container, "a/file") == DistantFiles().at("a/file"));
  const std::string total = std::to_string(std::filesystem::file_size(site.Path("c.seq")));
  const std::map<std::string, MockServer::Fault> faults{
      {"from the start",
       [&](const MockRequest&, MockReply& reply) {
         reply.headers["Content-Range"] =
             "bytes 0-" + std::to_string(reply.body.size() - 1) + '/' + total;
       }},
      {"of a longer file",
       [](const MockRequest&, MockReply& reply) { reply.headers["Content-Range"] += '0'; }},
      {"garbled",
       [](const MockRequest&, MockReply& reply) { reply.headers["Content-Range"] = "bytes -/"; }},
      {"unnamed",
       [](const MockRequest&, MockReply& reply) { reply.headers.erase("Content-Range"); }},
      {"as the whole", [](const MockRequest&, MockReply& reply) {
         reply.status = 200;
         reply.headers.erase("Content-Range");
       }}};
  for (const auto& fault : faults) {
    INFO(fault.first);
    site.server().SetFault(fault.second);
    CHECK(ErrnoOf([&] { Get(container, "c/file"); }) ==
          (Contains(fault.first, "longer") ? EREMCHG : EREMOTEIO));
  }
}

TEST_CASE("http: redirects are followed, but not for ever and not to other protocols") {
  Site site(Service::kHttp);
  site.Publish("c.seq", FewFiles());
  for (const int status : {301, 302, 303, 307, 308}) {
    site.server().SetFault([=](const MockRequest& request, MockReply& reply) {
      if (request.path == "/store/old") reply = {status, "Moved", {{"Location", "c.seq"}}};
    });
    CHECK_SAME(FilesIn(site.Url("old")), FewFiles());
  }

  site.Forget();
  site.server().SetFault(Always(RedirectTo("/again")));
  CHECK_SAYS(FailureOf({"ls", site.Url("c.seq?signed")}), "redirect");
  CHECK(site.RequestCount() <= 30);
  site.server().SetFault(Always(RedirectTo("file://" + site.Path("c.seq"))));
  CHECK_SAYS(FailureOf({"ls", site.Url("c.seq")}), "redirect");
}

TEST_CASE("a URL that cannot be used says why") {
  Site site(Service::kHttp);
  const std::string address = site.server().address();
  CHECK_SAYS(FailureOf({"ls", "hdfs://" + address + "/user/c"}), "webhdfs://127.0.0.1:9870/user/c");
  CHECK_SAYS(FailureOf({"ls", "gopher://" + address + "/c"}), "use webhdfs");
  for (const std::string url : {"s3://", "s3:///key", "webhdfs:///c", "http://",
                                "http://127.0.0.1:port/c", "webhdfs://127.0.0.1:99999/c"}) {
    INFO(url);
    CHECK_SAYS(FailureOf({"ls", url}), "URL");
  }
  CHECK_SAYS(FailureOf({"ls", "http://" + address + "/webhdfs/v1/user/c?op=OPEN"}),
             "webhdfs://" + address + "/user/c");
  CHECK_SAYS(FailureOf({"ls", "https://" + address + "/c"}), "without TLS");
  CHECK(site.RequestCount() == 0);
}

TEST_CASE("advice fits a URL") {
  Site site(Service::kS3);
  const std::string url = site.Publish("c.seq", FewFiles());
  CHECK_SAYS(FailureOf({"ls", site.Url("out/part-*")}), "name the folder");
  CHECK_SAYS(Seqfs({"info", url}).out, "s3a://store/c.seq");
  for (const std::string command : {"ls", "cat"}) {
    CHECK_FALSE(Contains(FailureOf({command, url, "webhdfs://host/c?delegation=hush"}), "hush"));
  }
  std::filesystem::resize_file(site.Path("c.seq"),
                               std::filesystem::file_size(site.Path("c.seq")) - 3);
  CHECK_SAYS(Seqfs({"check", url}).err, "download it");
  CHECK_SAYS(Seqfs({"convert", url, site / "copy"}).err, "download it");
  site.Set("AWS_ACCESS_KEY_ID", "");
  site.Set("AWS_SECRET_ACCESS_KEY", "");
  site.Set("AWS_PROFILE", "typo");
  CHECK_SAYS(FailureOf({"ls", url}), "no profile 'typo'");
}

TEST_CASE("a range that comes with the status of a whole file is still a range") {
  for (const Service service : {Service::kHttp, Service::kS3}) {
    Site site(service);
    const std::string url = site.Publish("c.seq", DistantFiles());
    site.server().SetFault([](const MockRequest&, MockReply& reply) {
      if (reply.status == 206) reply.status = 200;
    });
    CHECK_SAME(Extracted(url), DistantFiles());
    REQUIRE_SUCCESS(Seqfs({"check", url}));
  }
}

TEST_CASE("every way to write to a URL says that it is read-only") {
  Site site(Service::kS3);
  const std::string url = site.Publish("c", FewFiles());
  const std::string local = site.Path("c");
  const Files before = ReadFiles(site.root());
  const Scratch here;
  const MountGuard guard(site / "mnt");
  WriteFiles(site / "tree", FewFiles());
  for (const std::string& command :
       {"pack " + url + ' ' + site / "tree", "pack " + site.Url("new") + ' ' + site / "tree",
        "mount --create " + site.Url("new") + ' ' + site / "mnt", "commit " + url,
        "check --repair " + url, "convert " + local + ' ' + site.Url("new"),
        "extract " + local + ' ' + site.Url("new")}) {
    INFO(command);
    const Outcome outcome = Shell(here.path(), "exec seqfs " + command);
    CHECK(outcome.status == 1);
    CHECK_SAYS(outcome.err, "read-only");
  }
  CHECK(std::filesystem::is_empty(here.path()));  // No folder "s3:".

  if (!CanMount()) return;
  Mount mount(url);
  CHECK(ErrnoOf([&] { LocalStorage()->Create(mount / "new", {.mode = 0644}); }) == EROFS);
  CHECK_SAME(ReadFiles(mount.path()), FewFiles());
  mount.Unmount();
  CHECK_SAME(ReadFiles(site.root()), before);
}

TEST_SUITE_END();

}  // namespace seqfs::test
