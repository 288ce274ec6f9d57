// A path is not the container: I/O follows the container, and nothing else at that path is touched.

#include <unistd.h>

#include "tests/safety/safety_script.h"

namespace seqfs::test {

TEST_SUITE_BEGIN("place");

TEST_CASE("a repair sets a torn file called data aside, and nothing else") {
  for (const std::string folder : {"c", "c/dt=1"}) {
    const Scratch scratch;
    const std::string good = HandMade(RecordsOf({{"a", "1"}}), 9).bytes;
    WriteFiles(scratch / folder, {{"good", good}, {"data", good.substr(0, 20)}});
    REQUIRE_SUCCESS(Seqfs({"check", "--repair", scratch / "c"}));
    CHECK(ReadFile(scratch / (folder + "/good")) == good);
    CHECK(ReadFiles(scratch / "c/_seqfs/kept").begin()->second == good.substr(0, 20));
  }
}

TEST_CASE("a commit keeps what somebody has put into the folder of a part that it retires") {
  const Scratch scratch;
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    put c a=1; echo precious >c/part-00000/notes; put c a=2
    shows c a=2; [[ $(<c/_seqfs/kept/part-00000.old/notes) == precious ]])sh"));
}

TEST_CASE("a mount follows its container, and leaves a newcomer at the old path alone") {
  if (!CanMount()) return;
  for (const std::string unmount :
       {"seqfs unmount mnt", "script -qec 'seqfs unmount mnt' /dev/null",
        "fusermount3 -u mnt; wait $daemon"}) {
    INFO(unmount);
    ForEachShape(R"sh(
      put $c old=1; start_mount $c; echo 2 >mnt/first; seqfs commit mnt; echo 3 >mnt/second
      mkdir elsewhere; mv $c elsewhere/old-$c; put $c other=4; cp -a $c before
      [[ $(cat mnt/old mnt/first | xargs) == '1 2' ]]
      seqfs commit $c; exits 4 seqfs check elsewhere/old-$c
      seqfs commit elsewhere/old-$c; seqfs check elsewhere/old-$c
      echo 5 >mnt/old; sync mnt/old
      )sh" + unmount +
                 R"sh(
      diff -r before $c; seqfs check $c; shows $c other=4
      seqfs check elsewhere/old-$c; shows elsewhere/old-$c old=5 first=2 second=3)sh");
  }
}

TEST_CASE("a read-only mount reads on after a move, however many parts there are") {
  if (!CanMount()) return;
  const Scratch scratch;
  for (int i = 0; i < 60; ++i)
    Store(scratch / "c", {{std::to_string(i), std::to_string(i) + '\n'}});
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    (ulimit -n 64; seqfs mount -o ro c mnt)
    mv c old; put c 7=other
    cat mnt/* | sort -n | cmp - <(seq 0 59); seqfs unmount mnt)sh"));
}

TEST_CASE("fsync and unmount fail, and say why, when the container is removed or restored") {
  if (!CanMount()) return;
  for (const std::string meddle :
       {"rm -r live/$c", "rm -r $(hidden live/$c)", "rsync -aI --delete backup/ live",
        "rm $(hidden live/$c)/journal", ": >$(hidden live/$c)/journal"}) {
    INFO(meddle);
    ForEachShape(R"sh(
      mkdir live; put live/$c a=1; cp -a live backup
      start_mount live/$c; echo 2 >mnt/b
      )sh" + meddle +
                 R"sh(
      exits 1 sync mnt/b; says 'Stale file handle'
      cp -a live left
      exits 1 touch mnt/later
      exits 1 script -qec 'seqfs unmount mnt' /dev/null; grep 'while it was being written to.*still mounted' out
      exits 1 seqfs commit mnt
      [[ $(ls mnt | xargs) == 'a b' ]]
      seqfs unmount --discard mnt; wait $daemon
      diff -r -x lock left live)sh");
  }
}

TEST_CASE("a daemon that has lost its container says so when nobody waits for it") {
  if (!CanMount()) return;
  ForEachShape(R"sh(
    put $c a=1; start_mount $c; echo 2 >mnt/b; rm -r $(hidden $c)
    fusermount3 -u mnt; exits 1 wait $daemon; grep 'was removed' daemon.log
    shows $c a=1)sh");
}

TEST_CASE("unmount does not take a newcomer for the container of a dead daemon") {
  if (!CanMount()) return;
  const Scratch scratch;
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    put other o=1; kill_mount other 'echo 2 >pending'; rm other/_seqfs/lock
    put c a=1; start_mount c; echo 2 >mnt/b; kill_daemon
    mv c old; mv other c
    exits 1 seqfs unmount --discard mnt; says 'not discarded'
    shows c o=1 pending=2; shows old a=1 b=2)sh"));
}

TEST_CASE("unmount waits, and discards, after the kernel's flag was set to read-only") {
  if (!CanMount() || !Needs(geteuid() == 0, "root, to remount")) return;
  ForEachShape(R"sh(
    put $c a=1
    seqfs mount $c mnt; echo 2 >mnt/b; mount -i -o remount,ro mnt; seqfs unmount --discard mnt
    shows $c a=1
    seqfs mount $c mnt; echo 2 >mnt/b; mount -i -o remount,ro mnt; seqfs unmount mnt
    [[ ! -e $(hidden $c)/journal ]]; shows $c a=1 b=2
    start_mount $c; echo 3 >mnt/b; mount -i -o remount,ro mnt; kill_daemon; seqfs unmount mnt
    [[ ! -e $(hidden $c)/journal ]]; shows $c a=1 b=3)sh");
}

TEST_CASE("an order to discard does not outlast an unmount that leaves a bind mount") {
  if (!CanMount() || !Needs(geteuid() == 0, "root, to make a bind mount")) return;
  const Scratch scratch;
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    put c a=1; start_mount c; mkdir mnt2; mount --bind mnt mnt2
    exits 5 seqfs unmount --discard mnt; says 'still mounted at'
    echo 2 >mnt2/b; fusermount3 -u mnt2; wait $daemon
    seqfs check c; shows c a=1 b=2)sh"));
}

// Like NFS, bindfs has locks only on regular files, and keeps a removed file while it is open.
TEST_CASE("two hosts cannot both write, and a commit works, by the rules of NFS") {
  if (!CanMount()) return;
  for (const std::string name : kShapeNames) {
    INFO(name);
    const Scratch scratch;
    const MountGuard first(scratch / "host1");
    const MountGuard second(scratch / "host2");
    REQUIRE_SUCCESS(SafetyScript(scratch, "c=" + name + R"sh(
      mkdir shared host1 host2; put shared/$c a=1 b=1
      for host in host1 host2; do
        bindfs --no-allow-other --multithreaded --enable-lock-forwarding \
          -o attr_timeout=0,entry_timeout=0 shared $host
      done
      start_mount host1/$c
      exits 5 seqfs mount host2/$c mnt2; says "the mount at $PWD/mnt is writing to it"
      exits 5 put shared/$c x=x

      # NFS grants an exclusive lock only on a regular file that is open for writing.
      lock=$(find /proc/$daemon/fd -lname '*/lock')
      [[ -f $lock ]]; (($(awk '/^flags/ { print $2 }' "${lock/fd/fdinfo}") & 3))

      seqfs mount -o ro host1/$c mnt2
      echo 2 >mnt/a; seqfs commit mnt; echo 3 >mnt/a; seqfs unmount mnt; wait $daemon
      [[ ! -e shared/$c/seqfs-commit-in-progress && $(<mnt2/a) == 1 ]]
      seqfs unmount mnt2; seqfs check host2/$c; shows host2/$c a=3 b=1)sh"));
  }
}

TEST_SUITE_END();

}  // namespace seqfs::test
