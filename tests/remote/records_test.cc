#include "tests/records/printed.h"
#include "tests/remote/site.h"

namespace seqfs::test {

TEST_CASE("text reads and follows a URL, and a limit fetches only the start" *
          doctest::test_suite("remote")) {
  for (const Service service : kServices) {
    INFO(static_cast<int>(service));
    Site site(service);
    Records rows = NumberedRows(200'000);
    WriteFile(site.Path("c.seq"), HandMade(rows, 100, "IntWritable", "Text").bytes);
    CHECK(StoredRecords(site.Url("c.seq")) == rows);
    CHECK(site.data_server().BytesSent() < ReadFile(site.Path("c.seq")).size() * 11 / 10);
    site.Forget();
    CHECK(Printed({site.Url("c.seq"), "-n", "10"}) == Printed({site.Path("c.seq"), "-n", "10"}));
    CHECK(site.data_server().BytesSent() < 1'000'000);

    rows.resize(1);
    WriteFile(site.Path("log.seq"), HandMade(rows, 1, "IntWritable", "Text").bytes);
    Process follower({Program(), "text", site.Url("log.seq"), "--follow", "--values", "-n", "2"});
    CHECK(follower.Receive(rows[0].second.size()) == rows[0].second.substr(1) + '\n');
    REQUIRE_SUCCESS(Shell(site.Path(""), R"sh(printf '1\tnew\n' | seqfs load log.seq)sh"));
    CHECK(follower.Receive(4) == "new\n");
    CHECK(follower.Wait().status == 0);
  }
}

}  // namespace seqfs::test
