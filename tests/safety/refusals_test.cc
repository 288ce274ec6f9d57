// Unusual surroundings give a clear refusal, or no trouble at all.

#include <unistd.h>

#include "tests/safety/safety_script.h"

namespace seqfs::test {

TEST_SUITE_BEGIN("refusals");

TEST_CASE("a small job needs no $TMPDIR, and a large one names it") {
  if (!Needs(geteuid() == 0, "root, to mount a small disk")) return;
  const Scratch scratch;
  const MountGuard guard(scratch / "full");
  Random random(1);
  Records records;
  for (int i = 0; i < 60'000; ++i) {
    records.emplace_back(AsText(std::to_string(random.Below(UINT64_MAX))), AsBytes("x"));
    if (i == 99) WriteFile(scratch / "small", HandMade(records, 50).bytes);
  }
  WriteFile(scratch / "large", HandMade(records, 50).bytes);
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    mkdir full; mount -t tmpfs -o size=4k none full; cat /dev/zero >full/filler 2>/dev/null || true
    for folder in full missing; do
      exits 0 env TMPDIR=$folder XDG_CACHE_HOME=$PWD/full seqfs ls small; [[ $(wc -l <out) == 100 ]]
      exits 1 env TMPDIR=$folder seqfs ls large; says "in $folder (TMPDIR"
    done)sh"));
}

TEST_CASE("storage that cannot rename or lock is mounted read-only, with the reason") {
  if (!CanMount()) return;
  ForEachShape(R"sh(
    put $c a=1; mkdir source; echo 2 >source/b
    for fault in renameat:error=ENOSYS=rename flock:error=ENOLCK=lock; do
      without() { traced -o /dev/null -e trace=${fault%%:*} -e inject=${fault%=*} seqfs "$@"; }
      without mount -f $c mnt &>log & daemon=$!
      until grep -q " $PWD/mnt " /proc/self/mounts; do kill -0 $daemon; sleep 0.01; done
      [[ $(<mnt/a) == 1 ]]; exits 1 touch mnt/b; says 'Read-only file system'
      seqfs unmount mnt; wait $daemon
      grep "read-only, because .*cannot ${fault##*=}" log
      exits 1 without pack $c source; says "cannot ${fault##*=}"
    done
    shows $c a=1)sh");
}

TEST_CASE("of several packs that create one container, each succeeds or exits with 5") {
  ForEachShape(R"sh(
    for i in 1 2 3 4; do mkdir source$i; echo $i >source$i/$i; done
    for round in {1..10}; do
      rm -rf $c .$c.seqfs; packs=(); want=()
      for i in 1 2 3 4; do seqfs pack $c source$i 2>err$i & packs[i]=$!; done
      for i in 1 2 3 4; do
        status=0; wait ${packs[i]} || status=$?
        if ((status == 0)); then want+=($i=$i); else cat err$i; ((status == 5)); fi
      done
      shows $c "${want[@]}"; [[ ! -e .$c.seqfs-draft ]]
    done

    # The first is slow, and the container appears while it works.
    rm -rf $c .$c.seqfs; mkfifo pipe; seqfs pack $c - <pipe &>slow & slow=$!; exec 3>pipe
    until [[ -e .$c.seqfs-draft/$c ]]; do kill -0 $slow; sleep 0.01; done
    exits 5 seqfs pack $c source1; says 'another command is creating it'
    put other-$c 2=2; mv other-$c $c
    tar -c source1 >&3; exec 3>&-; exits 5 wait $slow; shows $c 2=2)sh");
}

TEST_CASE("a new SequenceFile does not replace a file that arrives while it is being installed") {
  const Scratch scratch;
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    echo 1 >a; manifest=$PWD/.c.seq.seqfs/manifest
    # It is stopped when its hidden folder is in place, and the file itself is not yet.
    traced -o /dev/null -P "$PWD/.c.seq.seqfs-draft/.c.seq.seqfs/manifest" -P "$manifest" \
      -e trace=renameat -e inject=renameat:signal=STOP \
      sh -c 'echo $$ >pid; exec seqfs pack c.seq a' 2>log & pack=$!
    until [[ -e $manifest ]]; do kill -0 $pack; sleep 0.01; done
    [[ ! -e c.seq ]]; echo precious >c.seq
    while kill -CONT "$(<pid)" 2>/dev/null; do sleep 0.01; done
    exits 5 wait $pack; [[ $(<c.seq) == precious ]])sh"));
}

TEST_SUITE_END();

}  // namespace seqfs::test
