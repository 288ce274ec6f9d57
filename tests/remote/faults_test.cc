// What has to hold for every kind of remote storage.

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <future>

#include "tests/remote/site.h"

namespace seqfs::test {
namespace {

// WebHDFS's first attempt tries the DataNode that it knows, and then the one that it is sent to.
constexpr size_t kMostRequests = kMostAttempts + 1;

MockServer::Fault Ending(MockReply::Ending ending) {
  return [=](const MockRequest&, MockReply& reply) { reply.ending = ending; };
}

void CheckEioUntilHealed(Site& site, const MockServer::Fault& fault) {
  Mount mount(site.Publish("c.seq", DistantFiles()));
  CHECK(ReadFile(mount / "a/file") == DistantFiles().at("a/file"));
  site.Forget();
  site.data_server().SetFault(fault);
  CHECK(ErrnoOf([&] { ReadFile(mount / "c/file"); }) == EIO);
  // The kernel asks again when its read-ahead has failed.
  CHECK(site.data_server().Requests().size() <= 2 * kMostRequests);
  site.data_server().Heal();
  CHECK(ReadFile(mount / "c/file") == DistantFiles().at("c/file"));
  const std::string log = mount.Unmount();
  CHECK_SAYS(log, site.Url("c.seq") + ": the server ");
}

// Foreign and uncompressed, so that no checksum can tell one seed's bytes from another's.
Files WriteUnchecked(const std::string& path, uint64_t seed) {
  Random random(seed);
  Files files;
  for (int i = 1000; i < 2000; ++i) files[std::to_string(i)] = random.Noise(4000);
  const Records records = RecordsOf(files);
  HandMade(records, 10).WriteAsMapFile(path, records, 10);
  return files;
}

void CheckReplacementIsNoticed(Service service, const Habits& habits) {
  Site site(service, habits);
  const std::string data = site.Path("c/data");
  const Files old_files = WriteUnchecked(site.Path("c"), 1);
  const Files new_files = WriteUnchecked(site / "new", 2);
  // Where the server has something better, the time must not be what gives the new file away.
  const auto time = std::filesystem::last_write_time(data) - std::chrono::hours(1);
  std::filesystem::last_write_time(data, time);
  if (habits.has_etags) std::filesystem::last_write_time(site / "new/data", time);

  const std::string url = site.Url("c/data");
  Mount mount(url);
  Container container(url);
  CHECK(ReadFile(mount / "1000") == old_files.at("1000"));
  CHECK(Get(container, "1000") == old_files.at("1000"));
  std::filesystem::rename(site / "new/data", data);
  for (const std::string name : {"1500", "1700", "1500"}) {
    CHECK_SAYS(MessageOf([&] { Get(container, name); }), "replaced");
  }
  // A mount moves on, and must then forget what it had of the old file.
  for (const std::string name : {"1500", "1700", "1000"}) {
    CHECK(ReadFile(mount / name) == new_files.at(name));
  }
  mount.Unmount();
  CHECK(Seqfs({"cat", url, "1500"}).out == new_files.at("1500"));
}

// `read` returns the content of one of DistantFiles.
void CheckReadersAreIndependent(Site& site, Gate& gate,
                                const std::function<std::string(const std::string&)>& read) {
  CHECK(read("a/file") == DistantFiles().at("a/file"));  // Fetches the names, which both need.
  site.data_server().SetFault([&](const MockRequest&, MockReply&) { gate.Hold(); });
  auto slow = std::async(std::launch::async, read, "c/file");
  CHECK(gate.AwaitArrival());
  site.data_server().Heal();
  site.Forget();
  CHECK(read("e/file") == DistantFiles().at("e/file"));
  CHECK(site.RequestCount() > 0);
  CHECK(gate.IsHolding());
  gate.Open();
  CHECK(slow.get() == DistantFiles().at("c/file"));
}

}  // namespace

TEST_SUITE_BEGIN("remote");

TEST_CASE("passing faults are retried, and the bytes are right") {
  const std::map<std::string, MockServer::Fault> faults{
      {"cut short", Ending(MockReply::Ending::kClosed)},
      {"reset", Ending(MockReply::Ending::kReset)},
      {"500", Always({500, "<html>Oops</html>"})},
      {"502", Always({502})},
      {"503", Always({503, "", {{"Retry-After", "0"}}})},
      {"429", Always({429, "", {{"Retry-After", "Fri, 31 Dec 1999 23:59:59 GMT"}}})}};
  for (const Service service : kServices) {
    Site site(service);
    const std::string url = site.Publish("c.seq", FewFiles());
    INFO(url);
    CHECK_SAME(FilesIn(url), FewFiles());
    const size_t without_faults = site.RequestCount();
    for (const auto& fault : faults) {
      INFO(fault.first);
      site.Forget();
      site.data_server().SetFault(FirstAttempts(fault.second));
      site.server().SetFault(FirstAttempts(fault.second));
      CHECK_SAME(FilesIn(url), FewFiles());
      CHECK(site.RequestCount() > without_faults);
    }
  }
}

TEST_CASE("a lasting fault ends a read after a bounded number of attempts") {
  const std::map<std::string, MockServer::Fault> faults{
      {"cut short", Ending(MockReply::Ending::kClosed)},
      {"too short", [](const MockRequest&, MockReply& reply) { reply.body.pop_back(); }},
      {"too long", [](const MockRequest&, MockReply& reply) { reply.body.insert(0, "x"); }},
      {"503", Always({503})},
      {"no content", Always({204})}};
  for (const Service service : kServices) {
    Site site(service);
    Container container(site.Publish("c.seq", DistantFiles()));
    INFO(container.path());
    CHECK(Get(container, "a/file") == DistantFiles().at("a/file"));
    for (const auto& fault : faults) {
      INFO(fault.first);
      site.Forget();
      site.data_server().SetFault(fault.second);
      CHECK(ErrnoOf([&] { Get(container, "c/file"); }) == EREMOTEIO);
      CHECK(site.data_server().Requests().size() <= kMostRequests);
    }
    site.data_server().Heal();
    CHECK(Get(container, "c/file") == DistantFiles().at("c/file"));
  }
}

TEST_CASE("a Retry-After of a day is not waited for") {
  Site site(Service::kHttp);
  site.Set("SEQFS_TIMEOUT", "0.2");
  site.server().SetFault(Always({503, "", {{"Retry-After", "86400"}}}));
  // With so short a time-out, a busy machine may make the last attempt a stall and not a 503.
  CHECK_SAYS(FailureOf({"ls", site.Url("c.seq?signed")}), "(tried ");
}

TEST_CASE("a failing server gives EIO and a log line, until it is back") {
  if (!CanMount()) return;
  for (const Service service : kServices) {
    Site site(service);
    CheckEioUntilHealed(site, Always({500}));
  }
}

TEST_CASE("a silent server ends a read, and the next one works once it is back") {
  Gate gate;
  Site site(Service::kS3);
  site.Set("SEQFS_TIMEOUT", "0.2");
  const std::string url = site.Publish("c.seq", DistantFiles());
  std::optional<Container> container;
  // On a busy machine a sound server can miss so short a time-out too.
  const auto read_patiently = [&](const std::string& name) {
    std::string content;
    for (int tries = 0; content.empty() && tries < 500; ++tries) {
      ErrnoOf([&] { content = Get(container ? *container : container.emplace(url), name); });
    }
    return content;
  };
  REQUIRE(read_patiently("a/file") == DistantFiles().at("a/file"));
  site.server().SetFault([&](const MockRequest&, MockReply&) { gate.Hold(); });
  CHECK_SAYS(MessageOf([&] { Get(container.value(), "c/file"); }), url + ": the server stalls");
  gate.Open();
  CHECK(read_patiently("c/file") == DistantFiles().at("c/file"));
}

TEST_CASE("commands stop at a server that fails, and do not call it damage") {
  Site site(Service::kS3);
  Random random(3);
  Files files;
  for (int i = 0; i < 400; ++i) files[std::to_string(i)] = random.Noise(20'000);
  const std::string url = site.Publish("own.seq", files);
  const std::string foreign = site.Url("foreign.seq");
  WriteFile(site.Path("foreign.seq"), HandMade(RecordsOf(files), 10).bytes);
  // Only the middle of the file is out of reach, so each command gets under way.
  site.server().SetFault([](const MockRequest&, MockReply& reply) {
    if (reply.status != 206) return;
    const uint64_t first = std::stoull(reply.headers["Content-Range"].substr(strlen("bytes ")));
    if (first < 6'000'000 && first + reply.body.size() > 2'000'000) reply = {503};
  });
  for (const std::vector<std::string>& command : {std::vector<std::string>{"check", url},
                                                  {"extract", url, site / "out"},
                                                  {"convert", url, site / "copy.seq"},
                                                  {"check", foreign},
                                                  {"ls", foreign}}) {
    INFO(command[0], " ", command[1]);
    const std::string message = FailureOf(command);
    CHECK_SAYS(message, "503");
    CHECK_MESSAGE(!Contains(message, "damage"), message);
    CHECK_MESSAGE(std::ranges::count(message, '\n') == 1, message);
  }
  for (const auto& file : ReadFiles(site / "out")) CHECK(file.second == files.at(file.first));
  CHECK_FALSE(std::filesystem::exists(site / "copy.seq"));
  site.server().Heal();
  CHECK_SAME(Extracted(foreign), files);  // The failed scan was not cached as a whole one.
}

TEST_CASE("a server that is not there is named") {
  const DeadPort dead;
  Site site(Service::kS3);
  site.Set("AWS_ENDPOINT_URL", "http://" + dead.address());
  for (const std::string& url : {"http://" + dead.address() + "/c.seq", site.Url("c.seq"),
                                 "webhdfs://" + dead.address() + "/c.seq"}) {
    const std::string message = FailureOf({"check", url});
    CHECK_SAYS(message, url);
    CHECK_SAYS(message, "connect");
  }
}

TEST_CASE("a part that is replaced is noticed, and never passes for the old one") {
  if (!CanMount()) return;
  SUBCASE("If-Match") { CheckReplacementIsNoticed(Service::kS3, {}); }
  SUBCASE("ETag") { CheckReplacementIsNoticed(Service::kHttp, {.obeys_if_match = false}); }
  SUBCASE("Last-Modified") { CheckReplacementIsNoticed(Service::kHttp, {.has_etags = false}); }
  SUBCASE("fileId") { CheckReplacementIsNoticed(Service::kWebHdfs, {}); }
  SUBCASE("gateway") { CheckReplacementIsNoticed(Service::kWebHdfs, {.is_gateway = true}); }
}

TEST_CASE("a request that is held does not stall other threads") {
  for (const Service service : kServices) {
    Gate gate;
    Site site(service);
    Container container(site.Publish("c.seq", DistantFiles()));
    CheckReadersAreIndependent(site, gate,
                               [&](const std::string& name) { return Get(container, name); });
  }
  if (!CanMount()) return;
  Gate gate;
  Site site(Service::kS3);
  Mount mount(site.Publish("c.seq", DistantFiles()));
  CheckReadersAreIndependent(site, gate,
                             [&](const std::string& name) { return ReadFile(mount / name); });
  mount.Unmount();
}

TEST_CASE("a reader that waits for the server can be killed, and others go on") {
  if (!CanMount()) return;
  // The first read of a part waits for its listing, and later for a download.
  for (const bool waits_for_listing : {false, true}) {
    Gate gate;
    Site site(Service::kS3);
    Mount mount(site.Publish("c", DistantFiles()));
    // A new mount also downloads by itself. Only a request that the reader has caused is held, so
    // that its arrival proves that the reader is waiting.
    site.server().SetFault([&](const MockRequest& request, MockReply& reply) {
      if (waits_for_listing ? request.parameters.contains("list-type")
                            : Contains(reply.body, DistantFiles().at("c/file").substr(1000, 16))) {
        gate.Hold();
      }
    });
    // Without the page cache, the kernel cannot leave the request behind.
    Process reader({"dd", "iflag=direct", "if=" + mount / "c/file"});
    REQUIRE(gate.AwaitArrival());
    reader.Signal(SIGTERM);
    CHECK(reader.Wait().status == 128 + SIGTERM);
    CHECK(gate.IsHolding());
    site.server().Heal();
    gate.Open();
    CHECK(ReadFile(mount / "c/file") == DistantFiles().at("c/file"));
    CHECK_SAYS(mount.Unmount(), "given up");
  }
}

TEST_CASE("threads that share a flaky server and a small cache all get the right bytes") {
  for (const Service service : {Service::kS3, Service::kWebHdfs}) {
    Site site(service);
    const std::string url = site.Publish("c", DistantFiles());
    site.data_server().SetFault(FirstAttempts(Ending(MockReply::Ending::kClosed)));
    Container container(url, {.cache_size = 1 << 20});
    std::array<std::future<Files>, 3> readers;
    for (auto& reader : readers)
      reader = std::async(std::launch::async, [&] { return FilesIn(container); });
    for (auto& reader : readers) CHECK_SAME(reader.get(), DistantFiles());
  }
}

TEST_SUITE_END();

}  // namespace seqfs::test
