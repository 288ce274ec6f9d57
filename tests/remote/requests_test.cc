// How many requests and bytes a read costs.

#include <algorithm>
#include <filesystem>
#include <set>

#include "tests/remote/site.h"

namespace seqfs::test {
namespace {

constexpr size_t kManyFiles = 100'000;

// Written once, since that takes longer than all the reading.
struct LargeSample {
  LargeSample() {
    Random random(4);
    Files files;
    for (size_t i = 0; i < kManyFiles; ++i) files[NameOf(i)] = random.Noise(100 + i % 200);
    // Each from another folder, since two in a row from one make a mount fetch their neighbours.
    for (size_t i = 0; i < 30; ++i)
      picks.emplace_back(*files.find(NameOf(random.Below(kManyFiles / 100) * 100 + i * 37 % 100)));
    const Records records = RecordsOf(files);
    HandMade(records, 100).WriteAsMapFile(scratch / "foreign", records, 128);
    REQUIRE_SUCCESS(Seqfs({"convert", scratch / "foreign", scratch / "own.seq"}));
    REQUIRE_SUCCESS(Seqfs({"convert", scratch / "foreign", scratch / "own"}));
  }

  static std::string NameOf(size_t number) {
    return "folder" + std::to_string(number % 100) + "/file" + std::to_string(number);
  }

  void LinkInto(const Site& site) const {
    using std::filesystem::copy_options;
    std::filesystem::copy(scratch.path(), site.Path(""),
                          copy_options::recursive | copy_options::create_hard_links);
  }

  Scratch scratch;
  std::vector<std::pair<std::string, std::string>> picks;
};

uint64_t StoredSizeOf(const std::string& folder) {
  uint64_t size = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder))
    if (entry.is_regular_file()) size += entry.file_size();
  return size;
}

// HDFS has no conditional read, so a download from a part is followed by a question to the NameNode
// whether the part has changed. Those are left out here, as long as there is no more than one each.
size_t RequestsBesideChecks(Site& site) {
  const size_t checks =
      std::ranges::count_if(site.server().Requests(), [](const MockRequest& request) {
        return request.Parameter("op") == "GETFILESTATUS" && Contains(request.path, "/.inodes/");
      });
  CHECK(checks <= site.data_server().Requests().size());
  return site.RequestCount() - checks;
}

}  // namespace

TEST_SUITE_BEGIN("remote");

TEST_CASE("one file of many costs few requests, on connections that are kept") {
  if (!CanMount()) return;
  const LargeSample sample;
  const uint64_t size = std::filesystem::file_size(sample.scratch / "own.seq");
  for (const Service service : kServices) {
    Site site(service);
    sample.LinkInto(site);
    for (const std::string name : {"own.seq", "own", "foreign/data"}) {
      if (service == Service::kHttp && name == "own") continue;
      INFO(site.Url(name));
      site.Forget();
      Mount mount(site.Url(name));
      std::set<int> connections;
      // Without a catalog the folder takes a search of its own, which may span two index entries.
      const size_t further = name == "foreign/data" ? 3 : 2;
      bool is_first = true;
      for (const auto& [path, content] : sample.picks) {
        CHECK(ReadFile(mount / path) == content);
        // The parts of seqfs's own folders have checksums, and need no such questions.
        const size_t requests = name == "own" ? site.RequestCount() : RequestsBesideChecks(site);
        CHECK_MESSAGE(requests <= (is_first ? 12 : further), site.Transcript());
        CHECK(site.data_server().BytesSent() < size / 20);
        for (const MockRequest& request : site.data_server().Requests())
          connections.insert(request.client_port);
        site.Forget();
        is_first = false;
      }
      CHECK(connections.size() <= 4);
      mount.Unmount();
    }
  }
}

TEST_CASE("a pass over everything takes few requests, and fetches little twice") {
  Random random(5);
  Files files;
  for (int i = 0; i < 600; ++i)
    files[std::to_string(i % 7) + '/' + std::to_string(i)] = random.Noise(40'000);
  for (const Service service : {Service::kS3, Service::kWebHdfs}) {
    Site site(service);
    const std::string url = site.Publish("c", files);
    const uint64_t size = StoredSizeOf(site.root());
    const auto check_cost = [&](const std::string& pass) {
      INFO(url, ": ", pass);
      CHECK_MESSAGE(RequestsBesideChecks(site) <= files.size() / 10, site.Transcript());
      CHECK(site.data_server().BytesSent() <= size + size / 10);
      site.Forget();
    };
    CHECK_SAME(Extracted(url), files);
    check_cost("extract");
    REQUIRE_SUCCESS(Seqfs({"check", url}));
    check_cost("check");
    if (!CanMount()) continue;
    Mount mount(url);
    CHECK_SAME(ReadFiles(mount.path()), files);
    mount.Unmount();
    check_cost("mount");
  }
}

TEST_SUITE_END();

}  // namespace seqfs::test
