#include "container/format/sequence_writer.h"
#include "tests/support/library.h"
#include "tests/support/process.h"

namespace seqfs::test {
namespace {

Records Numbered(int count, size_t size = 30) {
  Random random(count);
  Records records;
  for (int i = 0; i < count; ++i)
    records.emplace_back(AsText("k" + std::to_string(i)), AsBytes(random.Text(size)));
  return records;
}

Files Without(Records records, size_t first, size_t end) {
  records.erase(records.begin() + static_cast<ptrdiff_t>(first),
                records.begin() + static_cast<ptrdiff_t>(end));
  return FilesOf(records);
}

struct Opened {
  explicit Opened(const std::string& bytes) {
    const Scratch scratch;
    WriteFile(scratch / "file", bytes);
    const LogCapture capture;
    files = FilesIn(scratch / "file", {.scan_cache = ""});
    log = capture.text();
  }

  Files files;
  std::string log;
};

std::string Deflated(const std::string& start, uint64_t zeros) {
  std::string stored;
  ZlibCodec().Encode(start, stored);
  std::string piece;
  ZlibCodec().Encode(std::string(16 * kMiB, '\0'), piece);
  for (uint64_t done = 0; done < zeros; done += 16 * kMiB) stored += piece;
  return stored;
}

}  // namespace

TEST_SUITE_BEGIN("damage");

TEST_CASE("a cut file yields exactly the records that were whole") {
  const Records records = Numbered(5);
  const HandMade file(records, 2);
  for (size_t cut = file.header_size; cut <= file.bytes.size(); ++cut) {
    const size_t whole = std::count_if(file.spans.begin(), file.spans.end(),
                                       [&](Span span) { return span.end() <= cut; });
    const bool is_clean = cut == file.bytes.size() ||
                          std::any_of(file.spans.begin(), file.spans.end(), [&](Span span) {
                            return cut == span.offset || cut == span.end();
                          });
    const Opened opened(file.bytes.substr(0, cut));
    CHECK_SAME(opened.files, Without(records, whole, records.size()));
    CHECK(Contains(opened.log, "torn bytes") == !is_clean);
  }
}

TEST_CASE("zeros are not taken for records") {
  const Records records = Numbered(5, 100);
  const HandMade file(records, 2);
  const Opened after(file.bytes + std::string(4096, '\0'));
  CHECK_SAME(after.files, FilesOf(records));
  CHECK_SAYS(after.log, "skipped 4096 torn bytes at offset " + std::to_string(file.bytes.size()));
  CHECK_SAME(Opened(file.bytes.substr(0, file.bytes.size() - 50) + std::string(4096, '\0')).files,
             Without(records, 4, 5));
}

TEST_CASE("reading goes on past a doubled sync entry") {
  const Records records = Numbered(6);
  const HandMade file(records, 3);
  const Opened opened(std::string(file.bytes).insert(file.spans[3].offset, HandMade::SyncEntry()));
  CHECK_SAME(opened.files, FilesOf(records));
  CHECK_SAYS(opened.log, "doubled sync entry");
}

TEST_CASE("reading resumes at the sync point after garbage") {
  const Records records = Numbered(12);
  const HandMade file(records, 4);
  const Opened garbage(
      std::string(file.bytes).replace(file.spans[5].offset, 20, Random(1).Noise(20)));
  CHECK_SAME(garbage.files, Without(records, 5, 8));
  CHECK_SAYS(garbage.log, "damaged bytes at offset " + std::to_string(file.spans[5].offset));
  // Hadoop appends straight after a torn record, which then swallows the sync entry.
  CHECK_SAME(Opened(std::string(file.bytes).erase(file.spans[3].end() - 25, 25)).files,
             Without(records, 3, 4));
}

TEST_CASE("damaged blocks are skipped, and a cut one is dropped") {
  const Scratch scratch;
  OpenOptions options = Creating();
  options.create = {Compression::kBlock, "snappy", std::nullopt};
  const Files files = FilesOf(Numbered(100, 1000));
  Store(scratch / "one.seq", files, options);
  const std::string bytes = ReadFile(scratch / "one.seq");
  const size_t third = bytes.find("\xff\xff\xff\xff", bytes.size() / 3);
  for (const std::string& damaged : {bytes.substr(0, bytes.size() - 9),
                                     std::string(bytes).replace(third + 20, 30, 30, '\x8f')}) {
    const Opened opened(damaged);
    CHECK(opened.files.size() < files.size());
    CHECK(opened.files.size() >= files.size() - 20);
    CHECK(std::includes(files.begin(), files.end(), opened.files.begin(), opened.files.end()));
    CHECK_SAYS(opened.log, "skipped");
  }
}

TEST_CASE("a scan in slices is not misled by a copy of the file inside a value") {
  Records records = Numbered(3000, 3000);
  const std::string inner = HandMade(Numbered(60'000), 10).bytes;
  records.insert(records.begin() + 500, {AsText("inner"), AsBytes(inner)});
  REQUIRE(1'500'000 + inner.size() > 4 * kMiB);
  CHECK_SAME(Opened(HandMade(records, 20).bytes).files, FilesOf(records));
  CHECK_SAME(Opened(HandMade(records, SIZE_MAX).bytes).files, FilesOf(records));
}

TEST_CASE("a small file that claims or expands to gigabytes is refused in little memory") {
  const auto header = [](Compression compression, const std::string& value_class) {
    return EncodeHeader({.value_class = value_class,
                         .compression = compression,
                         .codec_class = std::string(kDefaultCodecClass),
                         .marker = HandMade::kMarker});
  };
  const std::string bytes_class(kBytesClass);
  const std::string block = header(Compression::kBlock, bytes_class) + HandMade::SyncEntry();
  const std::string huge = "\x8c" + AsInt(2'000'000'000);
  const auto record = [](const std::string& stored) {
    return AsInt(static_cast<int32_t>(2 + stored.size())) + AsBytes(AsText("k")) + stored;
  };
  const std::string empty = AsText(Deflated("", 0));
  const Files bombs{
      {"header is cut short or damaged", "SEQ\6" + huge},
      {"torn bytes",
       header(Compression::kNone, bytes_class) + AsInt(2'000'000'000) + AsInt(1'000'000'000)},
      {"records at offset", block + huge + empty + empty + empty + empty},
      {"bytes of keys",
       block + '\1' + AsText(Deflated(huge, 0)) + AsText(Deflated(huge, 2 * kGiB)) + empty + empty},
      {"more than the expected",
       header(Compression::kRecord, bytes_class) + record(Deflated(AsInt(1), 2 * kGiB))},
      {"shorter than it says", header(Compression::kRecord, bytes_class) +
                                   record(Deflated(AsInt(2'000'000'000) + "some bytes", 0))},
      {"expands past the limit",
       header(Compression::kRecord, "com.example.Blob") + record(Deflated("", 3 * kGiB))}};
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  const std::string cap = "export ASAN_OPTIONS=max_allocation_size_mb=256; ";
#else
  const std::string cap = "ulimit -d 262144; ";
#endif
  for (const auto& [cause, bytes] : bombs) {
    const Scratch scratch;
    WriteFile(scratch / "bomb", bytes);
    const Outcome outcome = Shell(scratch.path(), cap + "seqfs check bomb");
    CHECK((outcome.status == 1 || outcome.status == 3));
    CHECK_SAYS(outcome.out + outcome.err, cause);
  }
}

TEST_SUITE_END();

}  // namespace seqfs::test
