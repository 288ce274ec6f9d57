#include "container/naming/names.h"

#include <algorithm>
#include <set>

#include "container/core/core.h"
#include "container/walk.h"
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

// The first value of each key, for records in their stored order.
Files FirstValues(const Records& records) {
  Files first;
  for (const auto& [key, value] : records) {
    first.emplace(Writable(kTextClass).Payload(key), Writable(kBytesClass).Payload(value));
  }
  return first;
}

// A command line cannot hold a NUL, so the command is asked for all other keys.
void CheckKeysGiveTheirValues(const std::string& path, const Files& values,
                              const OpenOptions& options = {}) {
  std::vector<std::string> arguments{"cat", path, "--"};
  std::string expected;
  for (const auto& record : values) {
    const std::string& key = record.first;
    const std::string& value = record.second;
    CAPTURE(key);
    Container container(path, options);
    const auto node = FindKey(container, key);
    REQUIRE(node.has_value());
    REQUIRE((node->attributes().IsDirectory() ? "" : ContentOf(container, *node)) == value);
    if (key.find('\0') != std::string::npos) continue;
    arguments.push_back(key);
    expected += value;
  }
  if (arguments.size() == 3) return;
  const Outcome outcome = Seqfs(arguments);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  REQUIRE(outcome.out == expected);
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

TEST_CASE("a key that is a clean path keeps it, wherever its record lies") {
  CHECK_SAME(NamesOf({"/data/f", "data/f", "data/f"}),
             (Files{{"data/f~2", "0"}, {"data/f", "1"}, {"data/f~3", "2"}}));
  CHECK_SAME(NamesOf({"", "0"}), (Files{{"0~2", "0"}, {"0", "1"}}));
  CHECK_SAME(NamesOf({"a/", "a"}), (Files{{"a~2", "0"}, {"a", "1"}}));
  CHECK_SAME(NamesOf({"../x", "%2E%2E/x"}), (Files{{"%2E%2E/x~2", "0"}, {"%2E%2E/x", "1"}}));
  CHECK_SAME(NamesOf({"\xff", "ff"}, "BytesWritable"), (Files{{"ff~2", "0"}, {"ff", "1"}}));
}

TEST_CASE("cat takes any key as it is") {
  std::string deep;
  for (int i = 0; i < 10'000; ++i) deep += "d/";
  const std::string large(300, 'n');
  Records records;
  for (const std::string& key : std::vector<std::string>{"/data/f",
                                                         "data/f",
                                                         "",
                                                         "0",
                                                         "",
                                                         "http://x/a",
                                                         "http://x/a/",
                                                         "../x",
                                                         "a",
                                                         "[a]",
                                                         "[a,0]",
                                                         "[]",
                                                         "{}",
                                                         "%%",
                                                         "++",
                                                         "-l",
                                                         "ls",
                                                         "data",
                                                         '/' + large,
                                                         large,
                                                         large,
                                                         '/' + deep + 'f',
                                                         deep + 'f'}) {
    records.emplace_back(AsText(key), AsBytes('<' + std::to_string(records.size()) + '>'));
  }
  const Scratch scratch;
  WriteFile(scratch / "file", HandMade(records, 3).bytes);
  CheckKeysGiveTheirValues(scratch / "file", FirstValues(records));
  CHECK(Seqfs({"cat", scratch / "file", "./data//f", "data/f~2"}).out == "<1><0>");
}

TEST_CASE("names that release 0.1.0 has pinned stay, and each key still gives its own value") {
  const Scratch scratch;
  REQUIRE_SUCCESS(Shell(scratch.path(), "tar --no-same-owner -xf " SEQFS_SOURCE
                                        "/tests/fixtures/pinned-by-0.1.0.tar.gz"));
  const std::string path = scratch / "pinned.seq";
  Files names{{"0", "<0>"},        {"0~2", "<1>"}, {"data/f", "<2>"}, {"data/f~2", "<3>"},
              {"data/f~3", "<4>"}, {"a", "<5>"},   {"a~2", "<6>"},    {"new", "new"}};
  Files values{{"", "<0>"},       {"0", "<1>"},  {"/data/f", "<2>"},
               {"data/f", "<3>"}, {"a/", "<5>"}, {"a", "<6>"}};
  CHECK_SAME(FilesIn(path), names);
  CheckKeysGiveTheirValues(path, values);

  // The next record of a key takes over from a removed one, before the commit and after it.
  Container container(path, Writing());
  container.Unlink(FindPath(container, "data").value().id(), "f~2");
  container.Unlink(kRootNode, "a");
  values["data/f"] = "<4>";
  values.erase("a/");
  CheckKeysGiveTheirValues(path, values);
  container.Commit();
  CheckKeysGiveTheirValues(path, values);
  names.erase("data/f~2");
  names.erase("a");
  CHECK_SAME(FilesIn(path), names);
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

TEST_CASE("awkward keys get one name each and give their values, by index as by scan") {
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
    Records in_order = parts[0];
    in_order.insert(in_order.end(), parts[1].begin(), parts[1].end());
    const Files first_values = FirstValues(in_order);
    CheckKeysGiveTheirValues(scratch.path(), first_values, by_index);
    for (const auto& record : first_values) {
      const std::string& key = record.first;
      if (!PathOfKey(Writable(kTextClass), AsText(key)).is_exact) continue;
      const HeldNode node = FindPath(scanned, key).value();
      REQUIRE((node.attributes().IsDirectory() || ContentOf(scanned, node) == record.second));
    }

    Container indexed(scratch.path(), by_index);
    REQUIRE_SAME(Survey(indexed), expected);
    served_by_index +=
        Core::Of(indexed).reader().snapshot()->source() == Snapshot::Source::kIndex ? 1 : 0;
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
