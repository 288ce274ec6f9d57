#include <algorithm>
#include <filesystem>

#include "container/check.h"
#include "tests/support/library.h"
#include "tests/support/mount.h"

namespace seqfs::test {
namespace {

Records Sorted(Records records) {
  std::sort(records.begin(), records.end());
  return records;
}

Records TextRecords(const std::vector<std::pair<std::string, std::string>>& pairs) {
  Records records;
  for (const auto& [key, value] : pairs) records.emplace_back(AsText(key), AsBytes(value));
  return records;
}

}  // namespace

TEST_SUITE_BEGIN("hadoop");

TEST_CASE("Hadoop reads exactly the expected records after its container is edited") {
  if (!CanMount() || !HasHadoop()) return;
  Records untouched = TextRecords({{"twice", "1"},
                                   {"twice", "2"},
                                   {"", "nameless"},
                                   {"http://host//x/", "url"},
                                   {"marker/", ""}});
  Random random(1);
  for (int i = 0; i < 400; ++i)
    untouched.emplace_back(AsText("./f" + std::to_string(i)), AsBytes(random.Text(600)));
  Records before = TextRecords({{"/overwritten", "old"},
                                {"./replaced", "old"},
                                {"source", "s"},
                                {"dir/moved", "m"},
                                {"removed", "r"}});
  Records after = TextRecords(
      {{"/overwritten", "new\n"}, {"./replaced", "s"}, {"other/moved", "m"}, {"added", "a\n"}});
  const Records changed = after;
  before.insert(before.end(), untouched.begin(), untouched.end());
  after.insert(after.end(), untouched.begin(), untouched.end());

  for (const Encoding& encoding :
       {Encoding{"NONE", ""}, {"RECORD", "DefaultCodec"}, {"BLOCK", "GzipCodec"}}) {
    for (const HadoopFile& how : {HadoopFile{"sequence", encoding},
                                  {"sequence", encoding, 3},
                                  {"bloom", encoding},
                                  {"map", encoding, 3}}) {
      INFO(encoding.mode, " ", how.kind, " ", how.parts);
      const Scratch scratch;
      const std::string path = scratch / "c";
      HadoopWrite(path, how, before);
      Mount mount(path);
      REQUIRE_SUCCESS(Shell(
          mount.path(),
          "echo new > overwritten; mv source replaced; mv dir other; rm removed; echo a > added"));
      const Files shown = ReadFiles(mount.path());
      mount.Unmount();
      CHECK_SAME(FilesIn(path), shown);
      CHECK((Sorted(HadoopScan(path, 5)) == Sorted(after)));
      for (const auto& file : ReadFiles(scratch.path())) {
        if (!file.second.starts_with("SEQ") || Contains(file.first, "seqfs/") ||
            file.first.ends_with("index"))
          continue;
        const std::string header = HadoopHeader(scratch / file.first);
        CHECK_SAYS(header, encoding.codec + ' ');
        CHECK_SAYS(header, " written.by=the judge");
      }
      if (how.kind == "sequence") continue;
      for (const auto& [key, value] : changed) CHECK(HadoopGet(path, {key}, true).at(0) == value);
      CHECK(HadoopGet(path, {AsText("removed")}, true).at(0) == std::nullopt);
    }
  }
}

TEST_CASE("only adding leaves no stale .crc or bloom either") {
  if (!HasHadoop()) return;
  for (const char* kind : {"sequence", "bloom"}) {
    const Scratch scratch;
    HadoopWrite(scratch / "c", {.kind = kind}, RecordsOf({{"a", "1"}}));
    Store(scratch / "c", {{"z", "2"}});
    CheckHadoopSees(scratch / "c", {{"a", "1"}, {"z", "2"}});
  }
}

TEST_CASE("a log of IntWritable to Text is read and written by number, and keeps its order") {
  if (!CanMount() || !HasHadoop()) return;
  for (const std::string kind : {"sequence", "map"}) {
    const Scratch scratch;
    HadoopWrite(
        scratch / "log", {.kind = kind, .key_class = "IntWritable", .value_class = "Text"},
        {{AsInt(-1), AsText("first")}, {AsInt(7), AsText("seven")}, {AsInt(9), AsText("nine")}});
    Mount mount(scratch / "log");
    CHECK(Shell(mount.path(), "cat 7; echo hi > 11; echo ! >> 7").out == "seven");
    for (const char* refused :
         {"touch abc", "touch 007", "touch 2147483648", "mkdir 5", "mv 9 nine"}) {
      const Outcome outcome = Shell(mount.path(), refused);
      CHECK_MESSAGE(outcome.status != 0, refused);
      if (refused[0] != 'm' || refused[1] != 'v') CHECK_SAYS(outcome.err, "Invalid argument");
    }
    mount.Unmount();
    CHECK((HadoopScan(scratch / "log") == Records{{AsInt(-1), AsText("first")},
                                                  {AsInt(7), AsText("seven!\n")},
                                                  {AsInt(9), AsText("nine")},
                                                  {AsInt(11), AsText("hi\n")}}));
  }
}

TEST_CASE("what cannot be written to is read-only, and says why") {
  if (!HasHadoop()) return;
  const Scratch scratch;
  HadoopWrite(scratch / "set", {.kind = "map", .value_class = "NullWritable"}, {{AsText("a"), ""}});
  HadoopWrite(scratch / "reversed", {.kind = "reversed"}, RecordsOf({{"a", "1"}, {"b", "2"}}));
  HadoopWrite(scratch / "objects", {.key_class = "NullWritable"}, {{"", AsBytes("1")}});
  HadoopWrite(scratch / "array", {.kind = "map", .key_class = "LongWritable"},
              {{AsInt(0) + AsInt(0), AsBytes("1")}});
  const std::map<std::string, std::pair<Files, std::string>> expected{
      {"set", {{{"a", ""}}, "value of class org.apache.hadoop.io.NullWritable"}},
      {"reversed", {{{"a", "1"}, {"b", "2"}}, "own order"}},
      {"objects", {{{"0", "1"}}, "key of class org.apache.hadoop.io.NullWritable"}},
      {"array", {{{"0", "1"}}, ""}}};
  for (const auto& [name, outcome] : expected) {
    Container container(scratch / name, {.access = Access::kWriteIfPossible, .index_threshold = 0});
    CHECK_SAME(FilesIn(container), outcome.first);
    CHECK_SAYS(container.WhyReadOnly(), outcome.second);
    CHECK(ErrnoOf([&] { Put(container, "1", "x"); }) == (outcome.second.empty() ? 0 : EROFS));
  }
}

TEST_CASE("a torn tail and a doubled sync entry go before anything is appended") {
  if (!HasHadoop()) return;
  const Files files{{"a", "1"}, {"b", "2"}};
  const HandMade file(RecordsOf(files), 1);
  for (const std::string& bytes :
       {file.bytes + AsInt(100) + "torn", file.bytes + std::string(64, '\0'),
        file.bytes + HandMade::SyncEntry(),
        std::string(file.bytes).insert(file.spans[1].offset, HandMade::SyncEntry())}) {
    const Scratch scratch;
    WriteFile(scratch / "file", bytes);
    Store(scratch / "file", {{"c", "3"}});
    CheckHadoopSees(scratch / "file", {{"a", "1"}, {"b", "2"}, {"c", "3"}});
  }
}

TEST_CASE("what Hadoop changes between two mounts is seen, and other attributes stay") {
  if (!HasHadoop()) return;
  const Scratch scratch;
  const std::string path = scratch / "one.seq";
  const auto mode_of = [&](const char* name) {
    Container container(path);
    return FindPath(container, name).value().attributes().mode & 0777;
  };
  Store(path, {{"same", "1"}, {"changed", "2"}, {"gone", "3"}});
  HadoopWrite(path, {"append", {"RECORD", "SnappyCodec"}},
              RecordsOf({{"appended", "4"}, {"same", "5"}}));
  CHECK_SAME(
      FilesIn(path),
      (Files{{"same", "1"}, {"changed", "2"}, {"gone", "3"}, {"appended", "4"}, {"same~2", "5"}}));
  CHECK(mode_of("gone") == 0644);

  HadoopWrite(path, {}, RecordsOf({{"same", "1"}, {"changed", "6"}}));
  chmod(path.c_str(), 0600);
  CHECK_SAME(FilesIn(path), (Files{{"same", "1"}, {"changed", "6"}}));
  CHECK(mode_of("same") == 0644);
  CHECK(mode_of("changed") == 0600);
  Store(path, {{"new", "7"}});
  CheckHadoopSees(path, {{"same", "1"}, {"changed", "6"}, {"new", "7"}});

  Store(scratch / "folder", {{"a", "1"}});
  Store(scratch / "folder", {{"b", "2"}});
  HadoopWrite(scratch / "folder/more", {}, RecordsOf({{"c", "3"}}));
  std::filesystem::remove_all(scratch / "folder/part-00000");
  CHECK_SAME(FilesIn(scratch / "folder"), (Files{{"b", "2"}, {"c", "3"}}));
  // Only the user knows whether the part was deleted on purpose.
  CHECK(ErrnoOf([&] { Store(scratch / "folder", {{"d", "4"}}); }) == EROFS);
  Repair(scratch / "folder", {}, [](std::string_view) {});
  Store(scratch / "folder", {{"d", "4"}});
  CHECK_SAME(FilesOf(HadoopScan(scratch / "folder")), (Files{{"b", "2"}, {"c", "3"}, {"d", "4"}}));
}

TEST_SUITE_END();

}  // namespace seqfs::test
