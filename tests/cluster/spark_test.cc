#include <fmt/format.h>

#include "tests/cluster/servers.h"
#include "tests/support/mount.h"

namespace seqfs::test::cluster {

TEST_CASE("a tree goes through a mount to HDFS, through Spark, and back through a mount" *
          doctest::test_suite("cluster") * doctest::skip()) {
  if (!IsAvailable() || !CanMount()) return;
  const Scratch scratch;
  Random random(7);
  Files files{{"empty", ""}, {"à la carte/50% + 1", "x"}, {"large", random.Noise(5 * kBlockSize)}};
  for (int i = 0; i < 2000; ++i) {
    const size_t size = random.Below(6000);
    files[fmt::format("d{}/file{}", i % 17, i)] =
        i % 2 == 0 ? random.Noise(size) : random.Text(size);
  }
  WriteFiles(scratch / "tree", files);
  Mount writable(scratch / "container", {"--create", "--part-size", "2m"});
  REQUIRE_SUCCESS(Shell(scratch.path(), "ln -s large tree/link; cp -a tree/. " + writable.path()));
  writable.Unmount();

  Hdfs& hdfs = SimpleHdfs();
  const Client client(hdfs.Access());
  hdfs.Put(scratch / "container", "spark/in");
  const std::string folder = fmt::format("hdfs://127.0.0.1:{}/spark", hdfs.Port("rpc"));
  std::vector<std::string> command = JavaCommand(scratch.path());
  command.insert(command.end(), {"SparkJob", folder + "/in", folder});
  Process spark(command);
  CHECK(std::stoi(ReceiveLine(spark)) >= 20);  // Splits that had records.
  Files times_seen;
  for (std::string key; !(key = ReceiveLine(spark)).empty();) times_seen[key] += '|';
  CheckListensOnLoopback(spark.id());
  REQUIRE_SUCCESS(spark.Wait());

  Files once;
  Files reversed;
  for (const auto& [path, content] : files) {
    once[path] = "|";
    reversed["reversed/" + path].assign(content.rbegin(), content.rend());
  }
  CHECK_SAME(times_seen, once);
  for (const std::string output : {"spark/sequence", "spark/map"}) {
    INFO(output);
    Mount mount(hdfs.Url(output));
    CHECK_SAME(ReadFiles(mount.path()), reversed);
    UnmountQuietly(mount);
    REQUIRE_SUCCESS(Seqfs({"check", hdfs.Url(output)}));
  }
}

TEST_CASE("Spark SQL reads a partitioned Hive table that load has made" *
          doctest::test_suite("cluster") * doctest::skip()) {
  if (!IsAvailable()) return;
  const Scratch scratch;
  REQUIRE_SUCCESS(Shell(scratch.path(), R"sh(
    mkdir visits
    rows() { seq "$@" | sed 's/.*/&\x01café &/'; }
    rows 1 50000 | seqfs load visits/day=1 --values --key-class BytesWritable --part-size 128k
    rows 50001 50010 | seqfs load visits/day=1 --values
    rows 1 3 | seqfs load visits/day=2 --values --key-class BytesWritable --codec zlib)sh"));
  std::vector<std::string> command = JavaCommand(scratch.path());
  command.insert(
      command.end(),
      {"HiveQuery", scratch.path(),
       "CREATE EXTERNAL TABLE visits (id BIGINT, page STRING) PARTITIONED BY (day INT) "
       "STORED AS SEQUENCEFILE LOCATION '" +
           scratch / "visits'",
       "MSCK REPAIR TABLE visits",
       "SELECT day, count(*), sum(id), min(page) FROM visits GROUP BY day ORDER BY day"});
  Process spark(command);
  CHECK(ReceiveLine(spark) == "1,50010,1250525055,café 1");
  CHECK(ReceiveLine(spark) == "2,3,6,café 1");
  CHECK(ReceiveLine(spark) == "");
  CheckListensOnLoopback(spark.id());
  REQUIRE_SUCCESS(spark.Wait());
}

}  // namespace seqfs::test::cluster
