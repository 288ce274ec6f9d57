// Jobs, copies and other writers are not disturbed.

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <future>

#include "tests/safety/safety_script.h"

namespace seqfs::test {

TEST_SUITE_BEGIN("neighbours");

TEST_CASE("adding leaves every visible part as it is, until a compaction") {
  if (!CanMount() || !HasHadoop()) return;
  const Scratch scratch;
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    parts() { find c -path '*/part-*' -type f -printf '%p %i %s %T@\n' | sort; }
    put c 1=1
    for day in {2..15}; do
      parts >before; exits 0 put c $day=$day; [[ ! -s err && -z $(comm -23 before <(parts)) ]]
    done
    seqfs info c >info; exits 1 grep compact info
    exits 0 put c 16=16; says "'seqfs compact c' merges them"
    seqfs info c | grep "small parts: *16; 'seqfs compact'"
    seqfs mount c mnt; echo 17 >mnt/17; exits 0 seqfs commit mnt; says 'seqfs compact'
    cp -a c copy; seqfs compact copy; [[ $(ls -d copy/part-* | wc -l) == 1 ]]
    exits 0 seqfs unmount mnt; says 'seqfs compact'

    seqfs mount c mnt; echo 18 >mnt/18; seqfs compact c; [[ $(ls -d c/part-* | wc -l) == 1 ]]
    cat mnt/* | sort -n | cmp - <(seq 18)
    exits 0 seqfs unmount mnt; [[ ! -s err ]]
    parts >before; seqfs compact c; parts | diff - before; seqfs check c)sh"));
  Files files;
  for (int day = 1; day <= 18; ++day) files[std::to_string(day)] = std::to_string(day) + '\n';
  CheckHadoopSees(scratch / "c", files);
}

TEST_CASE("a compaction of a copy without its hidden folder keeps every file") {
  const Scratch scratch;
  Files files;
  for (const std::string name : {"a", "b", "c"})
    Store(scratch / "c", {{name, files[name] = Random(1).Noise(kMiB)}});
  REQUIRE_SUCCESS(SafetyScript(
      scratch, "rm -r c/_seqfs; seqfs compact c; [[ $(ls -d c/part-* | wc -l) == 1 ]]"));
  CHECK_SAME(FilesIn(scratch / "c"), files);
}

TEST_CASE("a container of 1,000 parts opens none of them until it is read") {
  const Scratch scratch;
  Random random(1);
  OpenOptions options = Creating();
  options.create = {Compression::kNone, std::nullopt, 64 * kKiB};
  Files files;
  for (int i = 0; i < 1000; ++i) files[std::to_string(i)] = std::string(64 * kKiB, 'x');
  Store(scratch / "own", files, options);
  for (int i = 0; i < 1000; ++i) {
    WriteFile(scratch / ("foreign/part-r-" + std::to_string(i)),
              HandMade(RecordsOf({{std::to_string(i), "x"}}), 9).bytes);
  }
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    opens() { traced -o trace -e trace=open,openat seqfs "$@" >/dev/null; grep -c part- trace || true; }
    [[ $(ls -d own/part-* | wc -l) == 1000 ]]
    [[ $(opens ls foreign) -ge 1000 ]]; put foreign added=1
    for c in own foreign; do
      [[ $(opens ls -l $c) == 0 && $(opens info $c) == 0 && $(opens cat $c 500) == 1 ]]
      echo more >more; [[ $(opens pack $c more) == 0 ]]
    done
    truncate -s -1 own/part-00007/data; exits 3 seqfs ls own; says 'cut short')sh"));
}

TEST_CASE("once its mount is gone, a folder stops jobs until it is committed") {
  if (!CanMount() || !HasHadoop()) return;
  const Scratch scratch;
  // The commit is made to fail, which holds the folder in that moment.
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    put c a=1; start_mount c; echo 2 >mnt/a; [[ ! -e c/seqfs-commit-in-progress ]]
    exec 3>>c/part-00000/data
    fusermount3 -u mnt; exits 1 wait $daemon; exec 3>&-
    cp -r c copy; shows copy a=2; exits 4 seqfs check copy)sh"));
  CHECK_SAYS(MessageOf([&] { HadoopScan(scratch / "copy"); }), "not a SequenceFile");
  REQUIRE_SUCCESS(Seqfs({"commit", scratch / "copy"}));
  CheckHadoopSees(scratch / "copy", {{"a", "2\n"}});
}

TEST_CASE("whoever opens a single file during an announced commit gets the new state") {
  if (!HasHadoop()) return;
  for (const std::string name : {"one.seq", "one.map"}) {
    for (const std::string changed : {"a", "appended"}) {
      INFO(name, " ", changed);
      const Scratch scratch;
      Files files{{"a", "old"}};
      Store(scratch / name, files);
      const std::string data = scratch / (name == "one.map" ? "one.map/data" : name);
      Container container(scratch / name, Writing());
      Put(container, changed, files[changed] = "new");
      container.AnnounceCommit();
      Process copy({"cp", data, scratch / "copy"});
      while (!Contains(Shell(scratch.path(), "cat /proc/locks").out, "BREAKER") &&
             !std::filesystem::exists(scratch / "copy")) {
      }
      container.Commit();
      REQUIRE_SUCCESS(copy.Wait());
      CHECK_SAME(FilesOf(HadoopScan(scratch / "copy")), files);
      CheckHadoopSees(scratch / name, files);
    }
  }
}

TEST_CASE("a part that another program has open for writing is not changed") {
  for (const std::string name : {"c/part", "c.seq"}) {
    const Scratch scratch;
    const std::string bytes = HandMade(RecordsOf({{"a", "1"}}), 9).bytes;
    WriteFile(scratch / name, bytes);
    const std::string path = scratch / (name == "c.seq" ? name : "c");
    Container container(path, Writing());
    Descriptor other(open((scratch / name).c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    Put(container, "b", "2");
    // A folder takes new files beside it.
    CHECK(ErrnoOf([&] { container.Commit(); }) == (name == "c.seq" ? ETXTBSY : 0));
    Put(container, "a", "changed");
    CHECK_SAYS(MessageOf([&] { container.Commit(); }), "another program has it open for writing");
    CHECK(ReadFile(scratch / name) == bytes);
    other = Descriptor();
    container.Commit();
    CHECK_SAME(FilesIn(path), (Files{{"a", "changed"}, {"b", "2"}}));
  }
}

TEST_CASE("a container in a set-group-ID folder gets that folder's group") {
  if (!CanMount() || !Needs(geteuid() == 0, "root, to give a folder another group")) return;
  ForEachShape(R"sh(
    mkdir team; chgrp 4321 team; chmod 2775 team
    put team/$c a=1; put team/$c a=2; seqfs convert team/$c team/copy-$c
    seqfs mount --create team/new-$c mnt; echo 1 >mnt/a; seqfs unmount mnt
    [[ -z $(find team ! -group 4321) ]])sh");
}

TEST_SUITE_END();

}  // namespace seqfs::test
