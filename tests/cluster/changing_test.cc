// Files on HDFS that other programs change in place.

#include "tests/cluster/servers.h"
#include "tests/support/library.h"

namespace seqfs::test::cluster {
namespace {

// Without checksums, so that only the server can tell one seed's bytes from another's.
struct PlainLog {
  PlainLog(uint64_t seed, size_t count) : files(NoiseFiles(seed, "file", count, 5000)) {}

  // The first `count` records, and where they end.
  [[nodiscard]] Files First(size_t count) const {
    return {files.begin(), std::next(files.begin(), static_cast<ptrdiff_t>(count))};
  }
  [[nodiscard]] size_t EndOf(size_t count) const { return made.spans.at(count - 1).end(); }

  Files files;
  HandMade made{RecordsOf(files), 10};
};

void WriteAndClose(Hdfs& hdfs, const std::string& path, const std::string& bytes) {
  hdfs.Append(path, bytes);
  hdfs.Close(path);
}

// So that what the scan has downloaded is downloaded again.
constexpr uint64_t kSmallCache = 128 << 10;

}  // namespace

TEST_SUITE("cluster" * doctest::skip()) {
  TEST_CASE("a snapshot on HDFS gives its own bytes after the live file is rewritten") {
    if (!IsAvailable()) return;
    Hdfs& hdfs = SimpleHdfs();
    const Client client(hdfs.Access());
    const PlainLog old_log(1, 200);
    WriteAndClose(hdfs, "kept/log", old_log.made.bytes);
    hdfs.Snapshot("kept", "monday");
    Container opened_before(hdfs.Url("kept/.snapshot/monday/log"), {.cache_size = kSmallCache});
    const PlainLog new_log(2, 200);
    hdfs.Dfs("-truncate -w 0 /kept/log");
    WriteAndClose(hdfs, "kept/log", new_log.made.bytes);

    CHECK_SAME(FilesIn(opened_before), old_log.files);
    CHECK_SAME(FilesIn(hdfs.Url("kept/.snapshot/monday/log")), old_log.files);
    CHECK_SAME(FilesIn(hdfs.Url("kept/.snapshot/monday")), old_log.files);
    CHECK_SAME(FilesIn(hdfs.Url("kept/log")), new_log.files);
  }

  TEST_CASE("a file on HDFS that is rewritten in place never passes for the old one") {
    if (!IsAvailable() || !CanMount()) return;
    Hdfs& hdfs = SimpleHdfs();
    const Client client(hdfs.Access());
    const PlainLog old_log(1, 200);
    for (const size_t count : {150, 200, 250}) {
      INFO(count, " new records");
      const std::string path = "rewritten/" + std::to_string(count);
      WriteAndClose(hdfs, path, old_log.made.bytes);
      Container container(hdfs.Url(path), {.cache_size = kSmallCache, .scan_cache = ""});
      CHECK((Get(container, "file0000") == old_log.files.at("file0000")));
      // The first block stays, with the header in it.
      hdfs.Dfs(fmt::format("-truncate -w {} /{}", kBlockSize, path));
      hdfs.Append(path, PlainLog(2, count).made.bytes.substr(kBlockSize));
      const std::string message = path + ": another program has replaced";
      CHECK_SAYS(MessageOf([&] { Get(container, "file0060"); }), message);
      hdfs.Close(path);
      CHECK_SAYS(MessageOf([&] { Get(container, "file0100"); }), message);
    }
  }

  TEST_CASE("a file that is being written on HDFS gives its records so far") {
    if (!IsAvailable()) return;
    Hdfs& hdfs = SimpleHdfs();
    const Client client(hdfs.Access());
    const PlainLog log(3, 200);
    const std::string path = "growing/log.tmp";
    std::map<size_t, Container> readers;
    const auto check_shows = [&](size_t count) {
      INFO(count, " records");
      CHECK_SAME(FilesIn(hdfs.Url(path)), log.First(count));
      CHECK_SAME(FilesIn(hdfs.Url("growing")), log.First(count));
      readers.try_emplace(count, hdfs.Url(path), OpenOptions{.cache_size = kSmallCache});
    };
    size_t written = log.EndOf(20);
    const uint64_t visible = hdfs.Stream(path, log.made.bytes.substr(0, written));
    REQUIRE(hdfs.ListedLength(path) == 0);
    check_shows(
        std::ranges::count_if(log.made.spans, [&](Span span) { return span.end() <= visible; }));
    // The NameNode hears only of the first flush in each block.
    for (const size_t count : {85, 100}) {
      const size_t from = std::exchange(written, log.EndOf(count));
      hdfs.Append(path, log.made.bytes.substr(from, written - from));
    }
    REQUIRE(hdfs.ListedLength(path) == log.EndOf(85));
    check_shows(100);
    // Readers keep their view when the writer finishes and gives the file its final name.
    WriteAndClose(hdfs, path, log.made.bytes.substr(written));
    hdfs.Dfs("-mv /growing/log.tmp /growing/log");
    for (auto& [count, reader] : readers) CHECK_SAME(FilesIn(reader), log.First(count));
    CHECK_SAME(FilesIn(hdfs.Url("growing")), log.files);
  }
}

}  // namespace seqfs::test::cluster
