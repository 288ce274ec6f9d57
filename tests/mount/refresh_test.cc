// A read-only mount beside other programs that commit, append and remove.

#include <filesystem>

#include "tests/safety/safety_script.h"

namespace seqfs::test {

TEST_SUITE_BEGIN("refresh");

TEST_CASE("a mount shows one commit until a refresh, and then the newest, whatever is cached") {
  if (!CanMount()) return;
  ForEachShape(R"sh(
    make_tree tree; echo gone >tree/gone; echo file >tree/becomes-folder; ln -s one tree/pointer
    seqfs pack $c tree; cp -a tree before
    seqfs mount -o ro $c mnt
    same_trees before mnt; cat mnt/pointer; test ! -e mnt/new
    exec 3<mnt/deep/large 4<mnt/gone

    change() {
      echo ONE >one; echo new >new; rm -r gone becomes-folder empty deep/er/1??
      mkdir becomes-folder; echo inner >becomes-folder/inner
      ln -sfn new pointer; chmod 600 nothing; mv deep/er deep/moved
    }
    seqfs mount $c mnt2; (cd mnt2; change)
    seqfs refresh mnt; same_trees before mnt
    seqfs commit mnt2; same_trees before mnt

    test ! -e mnt/new
    seqfs refresh mnt
    [[ $(<mnt/pointer) == new && $(<mnt/deep/same) == ONE && ! -e mnt/gone ]]
    same_trees mnt2 mnt
    cmp - before/deep/large <&3
    if cat <&4 >out 2>err; then [[ $(<out) == gone ]]; else says 'Stale file handle'; fi
    exec 3<&- 4<&-
    seqfs unmount mnt2; seqfs unmount mnt)sh");
}

TEST_CASE("with -o refresh it follows by itself, and is read-only") {
  if (!CanMount()) return;
  ForEachShape(R"sh(
    put $c a=1 b=1
    seqfs mount -o refresh=0.1 $c mnt
    cat mnt/a mnt/b; exits 1 touch mnt/c; says 'Read-only file system'
    put $c a=2 c=2
    for _ in {1..600}; do [[ $(cat mnt/* 2>&1 | xargs) == '2 1 2' ]] && break; sleep 0.1; done
    [[ $(cat mnt/* | xargs) == '2 1 2' ]]
    seqfs unmount mnt)sh");
}

TEST_CASE("a refresh that cannot be done says why, and leaves the mount as it was") {
  if (!CanMount()) return;
  REQUIRE_SUCCESS(SafetyScript(Scratch(), R"sh(
    put c a=1
    exits 1 seqfs refresh c; says 'name the mount point'
    for period in 0 -1 soon 1e99 nan ''; do exits 1 seqfs mount -o refresh=$period c mnt; says refresh; done
    seqfs mount -o ro c mnt
    put c b=2; mv c/part-00001 late
    exits 1 seqfs refresh mnt; says 'not refreshed'; says part-00001
    [[ $(ls mnt) == a && $(<mnt/a) == 1 ]]
    mv late c/part-00001; seqfs refresh mnt; [[ $(<mnt/b) == 2 ]]
    seqfs unmount mnt

    seqfs mount c mnt; echo 3 >mnt/c
    exits 1 seqfs refresh mnt; says "run 'seqfs commit' first"
    seqfs unmount mnt; shows c a=1 b=2 c=3)sh"));
}

TEST_CASE("a mount with few descriptors reads every file after all its parts were retired") {
  if (!CanMount()) return;
  for (const int parts : {200, 300}) {  // Below and above the number that is opened at once.
    INFO(parts);
    const Scratch scratch;
    Files files;
    {
      Container container(scratch / "c", Creating());
      for (int i = 0; i < parts; ++i) {
        const std::string name = "file" + std::to_string(i);
        Put(container, name, files[name] = std::to_string(i));
        container.Commit();
      }
    }
    WriteFiles(scratch / "expected", files);
    REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
      (ulimit -n 1024; seqfs mount -o ro c mnt); (ulimit -n 128; seqfs mount -o ro c mnt2)
      ls -l mnt mnt2 >/dev/null
      seqfs compact c; [[ $(ls -d c/part-* | wc -l) == 1 ]]
      diff -r expected mnt; diff -r expected mnt2
      seqfs unmount mnt; seqfs unmount mnt2)sh"));
  }
}

TEST_CASE("a log folder shows new records, and only what has grown is read") {
  if (!CanMount()) return;
  const Scratch scratch;
  Random random(1);
  Files files;
  for (int i = 0; i < 2000; ++i) files["a" + std::to_string(10'000 + i)] = random.Noise(4000);
  const Files finished{{"old", random.Noise(4'000'000)}};
  WriteFile(scratch / "log/0.seq", HandMade(RecordsOf(finished), 10).bytes);
  WriteFile(scratch / "log/1.seq", HandMade(RecordsOf(files), 10).bytes);
  Mount mount(scratch / "log", {"-o", "ro"});
  CHECK(ReadFile(mount / "a10000") == files["a10000"]);

  for (const std::string name : {"b", "c"}) {
    const size_t before = std::filesystem::file_size(scratch / "log/1.seq");
    files[name] = "appended";
    WriteFile(scratch / "tail", HandMade(RecordsOf(files), 10).bytes.substr(before));
    REQUIRE_SUCCESS(Shell(scratch.path(), "cat tail >>log/1.seq"));
    const uint64_t read = mount.Counter("io", "rchar");
    REQUIRE_SUCCESS(Seqfs({"refresh", mount.path()}));
    CHECK(mount.Counter("io", "rchar") - read < 1'000'000);
    CHECK(ReadFile(mount / name) == "appended");
  }

  WriteFile(scratch / "log/2.seq", HandMade(RecordsOf({{"next", "1"}}), 10).bytes);
  std::filesystem::remove(scratch / "log/0.seq");
  REQUIRE_SUCCESS(Seqfs({"refresh", mount.path()}));
  files["next"] = "1";
  CHECK_SAME(ReadFiles(mount.path()), files);
  mount.Unmount();
}

TEST_CASE("a refresh leaves the kernel the pages of files that are the same") {
  if (!CanMount()) return;
  const Scratch scratch;
  const Files files{{"same", Random(1).Noise(4'000'000)}, {"changes", "1"}};
  Store(scratch / "c", files);
  Mount mount(scratch / "c", {"-o", "ro"});
  CHECK_SAME(ReadFiles(mount.path()), files);
  Store(scratch / "c", {{"changes", "2"}});
  const uint64_t sent = mount.Counter("io", "wchar");
  REQUIRE_SUCCESS(Seqfs({"refresh", mount.path()}));
  CHECK(ReadFile(mount / "changes") == "2");
  CHECK(ReadFile(mount / "same") == files.at("same"));
  CHECK(mount.Counter("io", "wchar") - sent < 1'000'000);
  mount.Unmount();
}

TEST_SUITE_END();

}  // namespace seqfs::test
