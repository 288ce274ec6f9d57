#include "container/naming/names.h"

#include <algorithm>
#include <set>

#include "container/session/session.h"
#include "tests/support/library.h"
#include "tests/support/mount.h"

namespace seqfs::test {
namespace {

using std::literals::operator""s;

// Each record's content is its position.
Files NamesOf(const std::vector<std::string>& keys, const std::string& key_class = "Text") {
  Records records;
  for (const std::string& key : keys) {
    records.emplace_back(key_class == "Text" ? AsText(key) : AsBytes(key),
                         AsBytes(std::to_string(records.size())));
  }
  const Scratch scratch;
  WriteFile(scratch / "file", HandMade(records, 3, key_class).bytes);
  return FilesIn(scratch / "file");
}

// In key order. A record has content of its own, or none if it is meant as a directory.
Records AwkwardRecords(Random& random, bool suits_an_index) {
  std::vector<std::string> leaves{"a",
                                  "a",
                                  "b",
                                  "a.txt",
                                  "a~2",
                                  "a~2.txt",
                                  "a-",
                                  "a0",
                                  "0",
                                  "1",
                                  "%2E%2E",
                                  "x%00",
                                  "\xff",
                                  " ",
                                  "..",
                                  "x\0"s,
                                  std::string(300, 'n') + ".jpg"};
  std::vector<std::string> ways{"", "", ".", "a", "a", "b", "a.txt", "a~2", "hdfs:", "%2E%2E"};
  if (!suits_an_index) {
    leaves.insert(leaves.end(), {"", "."});
    ways.insert(ways.end(), {"..", "x\0"s, std::string(300, 'n')});
  }
  std::vector<std::string> keys(1 + random.Below(120));
  for (std::string& key : keys) {
    for (uint64_t depth = random.Below(4); depth > 0; --depth) key += random.Pick(ways) + '/';
    key += random.Pick(leaves);
    if (random.OneIn(6)) key += random.Pick(std::array{"/", "/", "//", "/."});
  }
  std::sort(keys.begin(), keys.end());
  Records records;
  for (const std::string& key : keys) {
    const bool is_directory =
        key.ends_with('/') && key.find_first_not_of("./") != std::string::npos && random.OneIn(2);
    records.emplace_back(AsText(key), AsBytes(is_directory ? "" : std::to_string(records.size())));
  }
  return records;
}

// Type, inode number and content, by path.
Files Survey(Container& container) {
  Files all;
  Walk(container, [&](const std::string& path, const HeldNode& node) {
    all[path] = std::to_string(node.attributes().inode) +
                (node.attributes().IsDirectory() ? "/" : ' ' + ContentOf(container, node));
  });
  return all;
}

}  // namespace

TEST_SUITE_BEGIN("names");

TEST_CASE("a key is a path") {
  CHECK_SAME(
      NamesOf({"/a/b", "./a/c", "hdfs://nn/a", "a//./d", "100%\xff"}),
      (Files{{"a/b", "0"}, {"a/c", "1"}, {"hdfs:/nn/a", "2"}, {"a/d", "3"}, {"100%\xff", "4"}}));
  CHECK_SAME(NamesOf({"../up", "nul\0led"s, "", "/", "."}),
             (Files{{"%2E%2E/up", "0"}, {"nul%00led", "1"}, {"2", "2"}, {"3", "3"}, {"4", "4"}}));
  CHECK_SAME(NamesOf({"1953/boy", "caf\xc3\xa9", "\0/\1"s, "\xff"}, "BytesWritable"),
             (Files{{"1953/boy", "0"}, {"caf\xc3\xa9", "1"}, {"002f01", "2"}, {"ff", "3"}}));
}

TEST_CASE("the directory, or else the first record, keeps a name") {
  CHECK_SAME(NamesOf({"a.txt", "/a.txt", "a~2.txt", "a.txt", "d", "d/", "d/x", ".rc", ".rc"}),
             (Files{{"a.txt", "0"},
                    {"a~3.txt", "1"},
                    {"a~2.txt", "2"},
                    {"a~4.txt", "3"},
                    {"d~2", "4"},
                    {"d~3", "5"},
                    {"d/x", "6"},
                    {".rc", "7"},
                    {".rc~2", "8"}}));
}

TEST_CASE("long names are cut, and deep ones folded") {
  const std::string stem(300, 'n');
  std::string deep;
  for (int i = 0; i < 100'000; ++i) deep += "d/";
  const Files files =
      NamesOf({stem + "1.jpg", stem + "2.jpg", stem + "2.jpg", deep + "1.jpg", deep + "2.jpg"});
  CHECK(files.size() == 5);
  for (const auto& file : files) {
    CHECK(NameOf(file.first).size() <= kMaxNameSize);
    CHECK(file.first.size() < 3500);
    CHECK(file.first.ends_with(".jpg"));
  }
}

TEST_CASE("an empty value under a key that ends in a slash is a directory") {
  const Scratch scratch;
  WriteFile(scratch / "file", HandMade({{AsText("empty/"), AsBytes("")}}, 1).bytes);
  Container container(scratch / "file");
  CHECK(FindPath(container, "empty").value().attributes().IsDirectory());
  CHECK(FilesIn(container).empty());
}

TEST_CASE("the catalog pins names") {
  const Scratch scratch;
  const std::string path = scratch / "file";
  WriteFile(
      path,
      HandMade(
          {{AsText("a"), AsBytes("0")}, {AsText("a"), AsBytes("1")}, {AsText(""), AsBytes("2")}}, 9)
          .bytes);
  {
    Container container(path, Writing());
    container.Unlink(kRootNode, "a");
    container.Commit();
  }
  CHECK_SAME(FilesIn(path), (Files{{"a~2", "1"}, {"2", "2"}}));
}

TEST_CASE("awkward keys get one name each, the same from the index as from a scan") {
  int served_by_index = 0;
  for (uint64_t seed = 0; seed < 150; ++seed) {
    INFO("seed ", seed);
    Random random(seed);
    const Records records = AwkwardRecords(random, seed % 4 != 0);
    const Scratch scratch;
    std::array<Records, 2> parts;
    for (const auto& record : records) parts.at(random.Below(1 + seed % 2)).push_back(record);
    for (size_t i = 0; i < parts.size(); ++i) {
      HandMade(parts.at(i), 7)
          .WriteAsMapFile(scratch / ("part-" + std::to_string(i)), parts.at(i), 1 + seed % 5);
    }
    Container scanned(scratch.path(), {.scan_cache = ""});
    const Files expected = Survey(scanned);
    std::multiset<std::string> contents;
    for (const auto& file : FilesIn(scanned)) contents.insert(AsBytes(file.second));
    std::multiset<std::string> values;
    for (const auto& record : records) values.insert(record.second);
    values.erase(AsBytes(""));
    REQUIRE((contents == values));

    const OpenOptions by_index{.scan_cache = "", .index_threshold = 0};
    for (int i = 0; i < 12; ++i) {  // Each as the first thing that is asked for.
      const std::string path = random.Pick(expected).first;
      Container fresh(scratch.path(), by_index);
      const auto node = FindPath(fresh, path);
      REQUIRE_MESSAGE(node.has_value(), path);
      REQUIRE(expected.at(path) ==
              std::to_string(node->attributes().inode) +
                  (node->attributes().IsDirectory() ? "/" : ' ' + ContentOf(fresh, *node)));
      CHECK_FALSE(FindPath(fresh, path + "!").has_value());
    }
    Container indexed(scratch.path(), by_index);
    REQUIRE_SAME(Survey(indexed), expected);
    served_by_index += indexed.session().snapshot()->source() == Snapshot::Source::kIndex ? 1 : 0;
  }
  CHECK(served_by_index > 100);
}

TEST_CASE("awkward keys can be copied out of a mount") {
  if (!CanMount()) return;
  for (uint64_t seed = 0; seed < 8; ++seed) {
    Random random(seed);
    const Records records = AwkwardRecords(random, false);
    const Scratch scratch;
    WriteFile(scratch / "file", HandMade(records, 5).bytes);
    Mount mount(scratch / "file");
    REQUIRE_SUCCESS(Shell(scratch.path(), "cp -r " + mount.path() + " out"));
    CHECK(ReadFiles(scratch / "out").size() ==
          static_cast<size_t>(std::count_if(records.begin(), records.end(), [](const auto& record) {
            return record.second.size() > 4;
          })));
    mount.Unmount();
  }
}

TEST_CASE("disorder that is found late falls back to a scan") {
  Records records;
  for (int i = 100; i < 400; ++i)
    records.emplace_back(AsText(std::to_string(i)), AsBytes(std::to_string(i)));
  std::swap(records[155], records[271]);
  const Scratch scratch;
  HandMade(records, 50).WriteAsMapFile(scratch / "map", records, 10);
  Container container(scratch / "map", {.index_threshold = 0});
  CHECK(container.Rebuilds() == 0);
  CHECK_SAME(FilesIn(container), FilesOf(records));
  CHECK(container.Rebuilds() == 1);
}

TEST_SUITE_END();

}  // namespace seqfs::test
