#include <algorithm>
#include <filesystem>

#include "container/check.h"
#include "container/store/intent.h"
#include "tests/support/library.h"

namespace seqfs::test {
namespace {

Files PartsOf(const std::string& folder) {
  Files files = ReadFiles(folder);
  std::erase_if(files, [](const auto& file) {
    return !file.first.ends_with("/data") || file.first.starts_with('_');
  });
  return files;
}

Attributes StatOf(const std::string& path) { return LocalStorage()->Stat(path).value(); }

}  // namespace

TEST_SUITE_BEGIN("commit");

TEST_CASE("Hadoop's view changes only at a commit, and only where it must") {
  const Scratch scratch;
  const std::string path = scratch / "c";
  Store(path, {{"a", "1"}});
  Store(path, {{"b", "2"}});
  const Files before = PartsOf(path);
  Container container(path, Writing());
  container.SetAttributes(FindPath(container, "a").value().id(), {.mode = 0400});
  container.Commit();
  Put(container, "b", "changed");
  container.Fold();
  CHECK_SAME(PartsOf(path), before);
  container.Commit();
  const Files after = PartsOf(path);
  CHECK(after.size() == 2);
  CHECK(after.at("part-00000/data") == before.at("part-00000/data"));
  CHECK(after.contains("part-00002/data"));
}

TEST_CASE("a reader keeps its view while a writer commits what it had folded") {
  const Scratch scratch;
  Container writer(scratch / "c", Creating());
  Put(writer, "a", "1");
  writer.Fold();
  Container reader(scratch / "c");
  Put(writer, "a", "2");
  writer.Commit();
  CHECK_SAME(FilesIn(reader), (Files{{"a", "1"}}));
}

TEST_CASE("discarding also drops what was folded") {
  for (const std::string name : kShapeNames) {
    const Scratch scratch;
    Store(scratch / name, {{"a", "1"}});
    const Files before = ReadFiles(scratch.path());
    {
      Container container(scratch / name, Writing());
      Put(container, "a", "2");
      container.Fold();
      Put(container, "b", "3");
      container.Discard();
    }
    CHECK_SAME(ReadFiles(scratch.path()), before);
  }
}

TEST_CASE("many small commits leave a handful of tables, and after a compaction one part") {
  const Scratch scratch;
  Container container(scratch / "c", Creating());
  Files files;
  for (int i = 0; i < 200; ++i) {
    const std::string name = std::to_string(i * 7919 % 1000);
    Put(container, name, files[name] = name);
    container.Commit();
  }
  CHECK(PartsOf(scratch / "c").size() == 200);
  CHECK(ReadFiles(scratch / "c/_seqfs").size() <= 9);
  container.Compact();
  CHECK(PartsOf(scratch / "c").size() == 1);
  CHECK_SAME(FilesIn(scratch / "c"), files);
}

TEST_CASE("parts end at the part size") {
  const Scratch scratch;
  Random random(1);
  Files files;
  for (int i = 0; i < 100; ++i) files[std::to_string(i)] = random.Noise(10 * kKiB);
  OpenOptions options = Creating();
  options.create->part_size = 100 * kKiB;
  Store(scratch / "c", files, options);
  CHECK(PartsOf(scratch / "c").size() == 10);
}

TEST_CASE("new files are appended in place, unless they hold the file's own marker") {
  if (!HasHadoop()) return;
  for (const std::string name : {"one.seq", "one.map"}) {
    const Scratch scratch;
    const std::string data = scratch / (name == "one.map" ? "one.map/data" : name);
    OpenOptions options = Creating();
    options.create->compression = Compression::kNone;
    Files files{{"a", Random(1).Noise(100'000)}, {"b", "2"}};
    Store(scratch / name, files, options);
    const std::string before = ReadFile(data);
    const uint64_t inode = StatOf(data).inode;
    Store(scratch / name, {{"c", files["c"] = "3"}});
    CHECK(StatOf(data).inode == inode);
    CHECK(ReadFile(data).starts_with(before));
    CheckHadoopSees(scratch / name, files);

    Store(scratch / name, {{"self", files["self"] = before}});
    CHECK_FALSE(ReadFile(data).starts_with(before));
    CheckHadoopSees(scratch / name, files);
  }
}

TEST_CASE("a new container is private, and what is replaced keeps its mode") {
  const Scratch scratch;
  for (const std::string name : kShapeNames) Store(scratch / name, {{"a", "1"}});
  for (const auto& entry : std::filesystem::recursive_directory_iterator(scratch.path())) {
    CHECK_MESSAGE((StatOf(entry.path()).mode & 077) == 0, entry.path().string());
  }
  chmod((scratch / "one.seq").c_str(), 0640);
  Store(scratch / "one.seq", {{"a", "2"}});
  CHECK((StatOf(scratch / "one.seq").mode & 0777) == 0640);
}

TEST_CASE("a commit stops if a part changed under it, and repair merges the two") {
  const Scratch scratch;
  const std::string path = scratch / "file";
  WriteFile(path, HandMade(RecordsOf({{"old", "1"}}), 9).bytes);
  std::string theirs = HandMade(RecordsOf({{"theirs", "2"}}), 9).bytes;
  {
    Container container(path, Writing());
    Put(container, "ours", "3");
    WriteFile(path, theirs);
    CHECK_SAYS(MessageOf([&] { container.Commit(); }), "another program has changed it");
  }
  CHECK(ReadFile(path) == theirs);
  CHECK_SAME(FilesIn(path), (Files{{"theirs", "2"}}));
  CHECK(ErrnoOf([&] { Store(path, {}); }) == EROFS);
  Repair(path, {}, [](auto) {});
  CHECK_SAME(FilesIn(path), (Files{{"ours", "3"}, {"theirs", "2"}}));
}

TEST_CASE("another file under the same name gets nothing from the old hidden folder") {
  const Scratch scratch;
  Store(scratch / "one.seq", {{"private/a", "1"}});
  WriteFile(scratch / "one.seq", HandMade(RecordsOf({{"private", "2"}}), 9).bytes);
  CHECK_SAME(FilesIn(scratch / "one.seq"), (Files{{"private", "2"}}));
  Store(scratch / "one.seq", {{"b", "3"}});
  CHECK_SAME(FilesIn(scratch / "one.seq"), (Files{{"private", "2"}, {"b", "3"}}));
}

TEST_CASE("a .tmp part is never changed") {
  const Scratch scratch;
  const std::string open_part = HandMade(RecordsOf({{"open", "1"}}), 9).bytes + "\1";
  WriteFile(scratch / "events.2.tmp", open_part);
  WriteFile(scratch / "events.3.tmp", open_part.substr(0, 20));
  Container container(scratch.path(), Writing());
  CHECK(ErrnoOf([&] { container.Unlink(kRootNode, "open"); }) == EPERM);
  CHECK(ErrnoOf([&] { Put(container, "open", "2"); }) == EPERM);
  Put(container, "new", "3");
  container.Commit();
  CHECK(ReadFile(scratch / "events.2.tmp") == open_part);
  CHECK_SAME(FilesIn(scratch.path()), (Files{{"new", "3"}, {"open", "1"}}));
}

TEST_CASE("an intent cannot reach outside its container") {
  const Scratch scratch;
  Store(scratch / "c", {{"a", "1"}});
  WriteFile(scratch / "precious", "x");
  std::filesystem::create_directory_symlink(scratch.path(), scratch / "c/_link");
  const Layout layout = Layout::Discover(LocalStorage(), scratch / "c");
  for (const std::string& path :
       {std::string("../precious"), std::string("_link/precious"), scratch / "precious"}) {
    const uint64_t commit =
        ReadManifest(*layout.storage, layout.Hidden(kManifestName)).lineage.commit;
    const Intent::Step step{Intent::Step::Kind::kRemove, path, "_seqfs/retired-1",
                            Fingerprint::At(*LocalStorage(), scratch / "precious")};
    DraftIntent(layout, {0, commit, commit, {{step}}});
    InstallIntent(layout);
    const LogCapture log;
    CHECK(ErrnoOf([&] { Store(scratch / "c", {}); }) == EROFS);
    CHECK(Contains(log.text(), "outside the container"));
    CHECK(ReadFile(scratch / "precious") == "x");
  }
}

TEST_SUITE_END();

}  // namespace seqfs::test
