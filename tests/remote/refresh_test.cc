// A mount of a URL beside a writer at the store.

#include "tests/remote/site.h"

namespace seqfs::test {

TEST_SUITE_BEGIN("remote");

TEST_CASE("a refresh of a URL takes in a batch and a removal, and fetches no unchanged part") {
  if (!CanMount()) return;
  for (const Service service : {Service::kS3, Service::kWebHdfs}) {
    INFO(static_cast<int>(service));
    Site site(service);
    Files files{{"large", Random(1).Noise(3'000'000)}};
    const std::string url = site.Publish("c", files);
    Store(site.Path("c"), {{"erased", "1"}});
    Mount mount(url);
    CHECK(ReadFiles(mount.path()).size() == 2);
    {
      Container writer(site.Path("c"), Writing());
      writer.Unlink(kRootNode, "erased");
      Put(writer, "batch", files["batch"] = "2");
      writer.Commit();
    }
    site.Forget();
    REQUIRE_SUCCESS(Seqfs({"refresh", mount.path()}));
    CHECK_SAME(ReadFiles(mount.path()), files);
    CHECK(site.data_server().BytesSent() < 500'000);
    mount.Unmount();
  }
}

TEST_CASE("a mount of a URL moves by itself when a part that it needs has been retired") {
  if (!CanMount()) return;
  for (const Service service : {Service::kS3, Service::kWebHdfs}) {
    INFO(static_cast<int>(service));
    Site site(service);
    Files files = DistantFiles();
    Mount mount(site.Publish("c", files));
    CHECK(ReadFile(mount / "a/file") == files["a/file"]);
    Store(site.Path("c"), {{"a/file", files["a/file"] = "new"}});
    CHECK(ReadFile(mount / "e/file") == files["e/file"]);
    CHECK_SAME(ReadFiles(mount.path()), files);
    mount.Unmount();
  }
}

TEST_SUITE_END();

}  // namespace seqfs::test
