#include "tests/remote/site.h"

namespace seqfs::test {
namespace {

std::string BatchWith(const std::string& statuses, int remaining = 0) {
  return R"({"DirectoryListing":{"partialListing":{"FileStatuses":{"FileStatus":[)" + statuses +
         R"(]}},"remainingEntries":)" + std::to_string(remaining) + "}}";
}

std::string StatusNamed(const std::string& name, const std::string& length = "100") {
  return R"({"type":"FILE","fileId":1,"modificationTime":0,"permission":"644","owner":"a",)"
         R"("group":"a","pathSuffix":")" +
         name + R"(","length":)" + length + '}';
}

MockServer::Fault RedirectsTo(const std::string& data_node_url) {
  return [=](const MockRequest& request, MockReply& reply) {
    if (reply.status == 307)
      reply = RedirectTo(data_node_url + request.target + "&namenoderpcaddress=cluster");
  };
}

}  // namespace

TEST_SUITE_BEGIN("remote");

TEST_CASE("webhdfs: every shape is read, also from listings of one name a batch") {
  for (const bool is_gateway : {false, true}) {
    Site site(Service::kWebHdfs, {.is_gateway = is_gateway, .page_size = 1});
    for (const std::string name : kShapeNames)
      CHECK_SAME(FilesIn(site.Publish(name, FewFiles())), FewFiles());
    const Files files = WriteOddParts(site.Path("job 1+%"));
    site.Forget();
    CHECK_SAME(Extracted(site.Url("job 1+%/")), files);
    CHECK_SAYS(site.Transcript(), "startafter=");
  }
}

TEST_CASE("webhdfs: the user or the token goes with every request") {
  Site site(Service::kWebHdfs);
  const std::string url = site.Publish("c", FewFiles());
  const auto check = [&](const std::string& given, const std::string& user,
                         const std::string& token) {
    INFO(given);
    site.Forget();
    CHECK_SAME(Extracted(given), FewFiles());
    for (MockServer* server : {&site.server(), &site.data_server()}) {
      for (const MockRequest& request : server->Requests()) {
        CHECK(request.Parameter("user.name") == user);
        CHECK(request.Parameter("delegation") == token);
      }
    }
  };
  site.Set("HADOOP_USER_NAME", "ann");
  check(url, "ann", "");
  check(url + "?user.name=bob", "bob", "");
  check("webhdfs://cy@" + site.server().address() + "/store/c", "cy", "");
  check(url + "?delegation=to-ken_", "", "to-ken_");
}

TEST_CASE("webhdfs: passing exceptions are retried, and others are reported at once") {
  Site site(Service::kWebHdfs);
  const std::string url = site.Publish("c", FewFiles());
  site.server().SetFault(FirstAttempts(Always(HadoopFailure(
      403, "org.apache.hadoop.ipc.RetriableException", "NameNode still not started"))));
  CHECK_SAME(FilesIn(url), FewFiles());

  site.server().SetFault(Always(HadoopFailure(403, "org.apache.hadoop.ipc.StandbyException",
                                              "Operation category READ is not supported")));
  CHECK_SAYS(FailureOf({"ls", url}), "name the active one");

  site.Forget();
  site.server().SetFault(Always(HadoopFailure(
      403, "org.apache.hadoop.security.AccessControlException", "Permission denied: user=ann")));
  CHECK_SAYS(FailureOf({"ls", url}), "Permission denied: user=ann");
  CHECK(site.RequestCount() < kMostAttempts);
  site.server().Heal();
  CHECK_SAYS(FailureOf({"ls", site.Url("missing")}), "no such file");
}

TEST_CASE("webhdfs: when a DataNode dies, the NameNode is asked for another") {
  Site site(Service::kWebHdfs);
  MockServer spare(DataNodeOf(site.root()));
  const DeadPort dead;
  Container container(site.Publish("c", DistantFiles()));
  CHECK(Get(container, "a/file") == DistantFiles().at("a/file"));

  site.data_server().SetFault(Always({200, "gone", {}, MockReply::Ending::kReset}));
  site.server().SetFault(RedirectsTo("http://" + dead.address()));
  CHECK(ErrnoOf([&] { Get(container, "c/file"); }) == EREMOTEIO);

  // For a while, a NameNode still picks it now and then.
  site.server().SetFault([to_spare = RedirectsTo(spare.url()),
                          to_dead = FirstAttempts(RedirectsTo("http://" + dead.address()))](
                             const MockRequest& request, MockReply& reply) {
    to_spare(request, reply);
    to_dead(request, reply);
  });
  CHECK(Get(container, "c/file") == DistantFiles().at("c/file"));
  CHECK_FALSE(spare.Requests().empty());
}

TEST_CASE("webhdfs: a file is read to its true end, however far the listed length is behind") {
  for (const bool is_gateway : {false, true}) {
    for (const uint64_t listed : {0, 100'000}) {
      INFO("gateway ", is_gateway, ", listed ", listed);
      Site site(Service::kWebHdfs, {.is_gateway = is_gateway, .most_listed_length = listed});
      WriteFile(site.Path("c/log"), HandMade(RecordsOf(DistantFiles()), 1).bytes);
      // HttpFS announces no length.
      site.server().SetFault([=](const MockRequest&, MockReply& reply) {
        if (is_gateway) reply.ending = MockReply::Ending::kChunked;
      });
      CHECK_SAME(Extracted(site.Url("c")), DistantFiles());
      // Each failure of the DataNode sends the reader back to the NameNode.
      site.data_server().SetFault(FirstAttempts(Always({500})));
      CHECK_SAME(Extracted(site.Url("c/log")), DistantFiles());
    }
  }
}

TEST_CASE("webhdfs: a listing that makes no sense is an error") {
  Site site(Service::kWebHdfs);
  const std::string url = site.Publish("c", FewFiles());
  for (const std::string& json :
       {std::string("\xff not JSON"), std::string("[]"), std::string(R"({"DirectoryListing":7})"),
        std::string(100'000, '['), BatchWith("{}"), BatchWith(StatusNamed("a", "-1")),
        BatchWith(StatusNamed("a", "\"many\"")), BatchWith(StatusNamed("../private.seq")),
        BatchWith(StatusNamed("..")), BatchWith(StatusNamed("a\\u0000b")),
        BatchWith(StatusNamed("a"), 1), BatchWith("", 1)}) {
    INFO(json.substr(0, 300));
    site.Forget();
    site.server().SetFault([=](const MockRequest& request, MockReply& reply) {
      if (request.Parameter("op") == "LISTSTATUS_BATCH") reply = {200, json};
    });
    CHECK_SAYS(FailureOf({"ls", url}), url);
    CHECK_FALSE(Contains(site.Transcript(), "op=OPEN"));
  }
  site.server().SetFault(Always({200, "<html>Welcome</html>"}));
  CHECK_SAYS(FailureOf({"ls", url}), "WebHDFS");
}

TEST_SUITE_END();

}  // namespace seqfs::test
