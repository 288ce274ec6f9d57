#include <algorithm>
#include <csignal>
#include <filesystem>

#include "tests/support/library.h"
#include "tests/support/mount.h"

namespace seqfs::test {
namespace {

void CheckRefusal(const Outcome& outcome, int status, const std::string& cause,
                  const std::string& remedy) {
  CHECK(outcome.status == status);
  CHECK_MESSAGE(std::count(outcome.err.begin(), outcome.err.end(), '\n') == 1, outcome.err);
  CHECK_SAYS(outcome.err, cause);
  CHECK_SAYS(outcome.err, remedy);
}

}  // namespace

TEST_SUITE_BEGIN("mount");

TEST_CASE("the main job: mount, copy in, unmount, and Hadoop reads it") {
  if (!CanMount() || !HasHadoop()) return;
  const Scratch scratch;
  const MountGuard guard(scratch / "mnt");
  REQUIRE_SUCCESS(Shell(scratch.path(), R"(
    cp -a /usr/include/linux source
    describe() { (cd "$1"; find . -printf '%p %y %m %U %G %T@ %l\n' | sort); }
    seqfs mount --create 'my, photos\' mnt
    findmnt -no FSTYPE,OPTIONS mnt | grep 'fuse.seqfs.*nosuid,nodev.*default_permissions'
    cp -a source/. mnt/
    seqfs unmount mnt/
    mv 'my, photos\' photos
    seqfs ./photos/ mnt -o ro
    diff -r source mnt
    diff <(describe source) <(describe mnt)
    seqfs unmount mnt)"));
  CheckHadoopSees(scratch / "photos", ReadFiles(scratch / "source"));
}

TEST_CASE("each refusal is one line with the cause and the remedy") {
  if (!CanMount()) return;
  const Scratch scratch;
  const std::string point = scratch / "mnt";
  const MountGuard guard(point);
  WriteFile(scratch / "texts/notes", "text");
  CheckRefusal(Seqfs({"mount", scratch / "missing", point}), 1, "missing: no such file",
               "--create");
  CheckRefusal(Seqfs({"mount", scratch / "texts/notes", point}), 1, "notes: not a SequenceFile",
               "name a SequenceFile");
  CheckRefusal(Seqfs({"mount", "--create", scratch / "texts", point}), 1,
               "no SequenceFile or MapFile", "name a container");
  CheckRefusal(Seqfs({"mount", "--create", scratch / "c", scratch / "c/mnt"}), 1, "overlap",
               "somewhere else");
  CheckRefusal(Seqfs({"mount", "--create", scratch / "c", point, "-o", "fast"}), 1,
               "-o fast: unknown", "--help");
  CheckRefusal(Seqfs({"mount", "--create", "--codec", "rar", scratch / "c", point}), 2,
               "unknown codec 'rar'", "snappy");
  CheckRefusal(Seqfs({"unmount", point}), 1, "no seqfs mount there", "findmnt");
  CHECK(ReadFiles(scratch.path()).size() == 1);

  for (const std::string name : kShapeNames) {
    Mount mount(scratch / name, {"--create"});
    WriteFile(mount / "a", "1");
    REQUIRE_SUCCESS(Seqfs({"commit", scratch / name}));  // The lock outlasts a replaced file.
    CheckRefusal(Seqfs({"mount", scratch / name, point}), 5, "is writing to it", "-o ro");
    CheckRefusal(Seqfs({"mount", "-o", "ro", scratch / name, mount.path()}), 5, "already mounted",
                 "seqfs unmount");
    WriteFile(mount / "b", "2");
    CheckRefusal(Shell(mount.path(), "exec seqfs unmount --discard ."), 5, "busy",
                 "close its files");
    CHECK_SAME(ReadThroughMount(scratch / name), (Files{{"a", "1"}, {"b", "2"}}));
    mount.Unmount();
    CHECK_SAME(FilesIn(scratch / name), (Files{{"a", "1"}, {"b", "2"}}));
  }
  if (!Needs(geteuid() == 0, "root, to hide /dev/fuse")) return;
  CheckRefusal(
      Shell(scratch.path(),
            "exec unshare -m sh -c 'mount -t tmpfs none /dev && exec seqfs mount folder mnt'"),
      1, "/dev/fuse: missing", "modprobe fuse");
}

TEST_CASE("SIGTERM and Ctrl-C commit, even while a file is open") {
  if (!CanMount() || !HasHadoop()) return;
  for (const int signal : {SIGTERM, SIGINT}) {
    const Scratch scratch;
    Mount mount(scratch / "c", {"--create"});
    WriteFile(mount / "a", "1");
    const auto still_open = LocalStorage()->Open(mount / "a");
    mount.daemon().Signal(signal);
    CHECK(mount.daemon().Wait().status == 0);
    CHECK_FALSE(IsMounted(mount.path()));
    CheckHadoopSees(scratch / "c", {{"a", "1"}});
  }
}

TEST_CASE("unmount on a terminal, where it commits by itself, leaves nothing pending") {
  if (!CanMount()) return;
  const Scratch scratch;
  Mount mount(scratch / "c", {"--create"});
  WriteFile(mount / "a", "1");
  REQUIRE_SUCCESS(Shell(
      scratch.path(), "script -qec 'seqfs unmount " + mount.path() + "' /dev/null; seqfs check c"));
  CHECK(mount.daemon().Wait().status == 0);
  CHECK_SAME(FilesIn(scratch / "c"), (Files{{"a", "1"}}));
}

TEST_CASE("unmount --discard drops what is pending, also of a daemon that died") {
  if (!CanMount()) return;
  for (const bool is_killed : {false, true}) {
    const Scratch scratch;
    Mount mount(scratch / "c", {"--create"});
    WriteFile(mount / "kept", "1");
    REQUIRE_SUCCESS(Seqfs({"commit", mount.path()}));
    REQUIRE_SUCCESS(Shell(mount.path(), "rm kept; echo 2 > dropped"));
    if (is_killed) mount.Kill();
    REQUIRE_SUCCESS(Seqfs({"unmount", "--discard", mount.path()}));
    CHECK_SAME(FilesIn(scratch / "c"), (Files{{"kept", "1"}}));
    REQUIRE_SUCCESS(Seqfs({"check", scratch / "c"}));
  }
}

TEST_CASE("after fusermount3 -u the daemon commits, and commands wait for it") {
  if (!CanMount() || !HasHadoop()) return;
  const Files files{{"large", Random(1).Text(20 * kMiB)}};
  for (const std::string name : kShapeNames) {
    const Scratch scratch;
    Mount mount(scratch / name, {"--create"});
    WriteFiles(mount.path(), files);
    REQUIRE_SUCCESS(Shell(scratch.path(), "fusermount3 -u " + mount.path() + "; seqfs check " +
                                              name + "; cp -r " + name + " copy"));
    CHECK_SAME(FilesOf(HadoopScan(scratch / "copy")), files);
    CHECK(mount.daemon().Wait().status == 0);
  }
}

TEST_CASE("a full disk is reported by the call that meets it, and loses nothing") {
  if (!CanMount() || !HasHadoop() || !Needs(geteuid() == 0, "root, to mount a small disk")) return;
  for (const std::string name : kShapeNames) {
    const Scratch scratch;
    const MountGuard disk_guard(scratch / "disk");
    const MountGuard guard(scratch / "mnt");
    REQUIRE_SUCCESS(Shell(scratch.path(), "name=disk/" + name + R"(
      mkdir disk source; mount -t tmpfs -o size=6m none disk
      for i in $(seq 100); do head -c 40000 /dev/urandom > source/$i; done
      seqfs mount --create $name mnt
      cp source/1 mnt; seqfs commit mnt
      cp source/* mnt
      if head -c 8M /dev/urandom 2> error > mnt/big; then false; fi
      grep 'No space left on device' error
      cat /dev/zero > disk/filler 2> /dev/null || true
      rm mnt/big mnt/9? source/9?
      diff -r source mnt
      if seqfs unmount mnt 2> error; then false; fi
      grep 'No space left on device.*safe in the journal' error
      if mountpoint -q mnt; then false; fi
      seqfs mount $name mnt; diff -r source mnt
      mount -o remount,size=30m disk
      seqfs unmount mnt
      seqfs check $name)"));
    CheckHadoopSees(scratch / ("disk/" + name), ReadFiles(scratch / "source"));
  }
}

TEST_SUITE_END();

}  // namespace seqfs::test
