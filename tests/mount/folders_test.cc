#include <filesystem>

#include "tests/support/library.h"
#include "tests/support/mount.h"

namespace seqfs::test {
namespace {

std::string PartWith(const Files& files) { return HandMade(RecordsOf(files), 10).bytes; }

// What the daemon reads just to mount.
uint64_t BytesToMount(const std::string& container, const Files& expected) {
  Mount mount(container);
  const uint64_t bytes = mount.Counter("io", "rchar");
  CHECK_SAME(ReadFiles(mount.path()), expected);
  mount.Unmount();
  return bytes;
}

}  // namespace

TEST_SUITE_BEGIN("mount");

TEST_CASE("a job's output is one tree, without hidden and stray files") {
  if (!CanMount()) return;
  const Scratch scratch;
  WriteFiles(scratch.path(), {{"part-0", PartWith({{"d/a", "1"}})},
                              {"chunk-1", PartWith({{"d/b", "2"}})},
                              {"part-2", PartWith({})},
                              {"part-3", ""},
                              {"notes.txt", "text"},
                              {"_hidden", PartWith({{"x", ""}})},
                              {".hidden", PartWith({{"y", ""}})},
                              {"_temporary/0/part-4", PartWith({{"z", ""}})}});
  const Files before = ReadFiles(scratch.path());
  Mount mount(scratch.path());
  CHECK_SAME(ReadFiles(mount.path()), (Files{{"d/a", "1"}, {"d/b", "2"}}));
  CHECK_SAYS(mount.Unmount(), "skipped " + scratch / "notes.txt: not a SequenceFile");
  CHECK_SAME(ReadFiles(scratch.path()), before);
  CHECK_FALSE(std::filesystem::exists(scratch / "_seqfs"));
}

TEST_CASE("a folder of folders is read-only, with each as a subdirectory") {
  if (!CanMount()) return;
  const Scratch scratch;
  const Records records = RecordsOf({{"url", "page"}});
  HandMade(records, 9).WriteAsMapFile(scratch / "content/part-00000", records, 1);
  WriteFiles(scratch.path(), {{"dt=2024-01-01/000000_0", PartWith({{"", "a"}})},
                              {"dt=2024-01-01/000001_0", PartWith({{"", "b"}})},
                              {"dt=2024-01-02/h=1/000000_0", PartWith({{"", "c"}})}});
  std::filesystem::create_directory_symlink(".", scratch / "content/loop");
  Mount mount(scratch.path());
  CHECK_SAME(ReadFiles(mount.path()), (Files{{"content/url", "page"},
                                             {"dt=2024-01-01/0", "a"},
                                             {"dt=2024-01-01/1", "b"},
                                             {"dt=2024-01-02/h=1/0", "c"}}));
  CHECK_SAYS(Shell(mount.path(), "touch x").err, "Read-only file system");
  CHECK_SAYS(mount.Unmount(), "read-only, because it is a folder of containers");
}

TEST_CASE("10,000 parts fit the default limit on open files") {
  if (!CanMount()) return;
  const Scratch scratch;
  for (int i = 0; i < 10'000; ++i) {
    const std::string name = std::to_string(i);
    WriteFile(scratch / ("out/part-" + name), PartWith({{name, name + '\n'}}));
  }
  const MountGuard guard(scratch / "mnt");
  REQUIRE_SUCCESS(Shell(scratch.path(), R"(
    ulimit -n 1024
    seqfs mount out mnt
    cat mnt/* | sort -n | cmp - <(seq 0 9999)
    rm mnt/5??; echo new > mnt/new
    seqfs unmount mnt
    seqfs check out | grep 'sound, 9901 files')"));
}

TEST_CASE("a file is scanned once, then only its new tail, and again if it is replaced") {
  if (!CanMount()) return;
  const Scratch scratch;
  Random random(1);
  Records records;
  for (int i = 0; i < 400; ++i)
    records.emplace_back(AsText(std::to_string(i)), AsBytes(random.Noise(20'000)));
  WriteFile(scratch / "file", HandMade(records, 5).bytes);
  CHECK(BytesToMount(scratch / "file", FilesOf(records)) > 6 * kMiB);
  CHECK(BytesToMount(scratch / "file", FilesOf(records)) < 2 * kMiB);

  records.emplace_back(AsText("appended"), AsBytes("x"));
  WriteFile(scratch / "file", HandMade(records, 5).bytes);
  CHECK(BytesToMount(scratch / "file", FilesOf(records)) < 2 * kMiB);

  records[200].first = AsText("new");  // The same size, marker and tail.
  WriteFile(scratch / "file", HandMade(records, 5).bytes);
  CHECK(BytesToMount(scratch / "file", FilesOf(records)) > 6 * kMiB);
}

TEST_CASE(
    "a read-only mount reads ahead for a reader of everything, but not for one of a few files") {
  if (!CanMount()) return;
  const Scratch scratch;
  Random random(1);
  Files files;
  for (int i = 1000; i < 3000; ++i) files["d/" + std::to_string(i)] = random.Noise(4000);
  Store(scratch / "c", files);
  Mount mount(scratch / "c", {"-o", "ro"});
  REQUIRE_SUCCESS(Shell(mount.path(), "ls -l d; cat d/2500"));
  CHECK(mount.Counter("io", "wchar") < kMiB);
  REQUIRE_SUCCESS(Shell(mount.path(), "cat d/2{9,7,8}{5,0,7}0"));
  CHECK(mount.Counter("io", "wchar") < 3 * kMiB);
  const uint64_t reads_before = mount.Counter("io", "syscr");
  CHECK_SAME(ReadFiles(mount.path()), files);
  // One read of the part for each file, and next to none of requests.
  CHECK(mount.Counter("io", "syscr") - reads_before < files.size());
  mount.Unmount();
}

TEST_CASE("a damaged or unusable cache, and a read-only folder, are no obstacle") {
  const Scratch scratch;
  const Files files{{"a", "1"}, {"b", "2"}};
  WriteFile(scratch / "in/file", PartWith(files));
  chmod((scratch / "in/file").c_str(), 0444);
  chmod((scratch / "in").c_str(), 0555);
  const OpenOptions options{.access = Access::kWriteIfPossible, .scan_cache = scratch / "cache"};
  CHECK_SAME(FilesIn(scratch / "in/file", options), files);
  CHECK((LocalStorage()->Stat(scratch / "cache").value().mode & 077) == 0);
  const Files cached = ReadFiles(scratch / "cache");
  CHECK(cached.size() == 2);
  for (const auto& [name, bytes] : cached) {
    WriteFile(scratch / ("cache/" + name), std::string(bytes.size(), 'x'));
    CHECK_SAME(FilesIn(scratch / "in/file", options), files);
  }
  CHECK_SAME(FilesIn(scratch / "in/file", {.scan_cache = scratch / "in/file/cache"}), files);
  CHECK(ReadFiles(scratch / "in").size() == 1);
  chmod((scratch / "in").c_str(), 0755);
}

TEST_SUITE_END();

}  // namespace seqfs::test
