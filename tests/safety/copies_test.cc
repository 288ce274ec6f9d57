// Copies that share files with each other, are incomplete, or land on a file that is being read.

#include "tests/safety/safety_script.h"

namespace seqfs::test {

TEST_SUITE_BEGIN("copies");

TEST_CASE("writing to a copy that is made of hard links leaves the other as it is") {
  if (!CanMount()) return;
  ForEachShape(R"sh(
    mkdir day1; put day1/$c a=1 b=1; cp -al day1 day2
    put day2/$c z=2; shows day1/$c a=1 b=1; shows day2/$c a=1 b=1 z=2

    kill_mount day1/$c 'echo 3 >pending'; cp -al day1 day3; cp -a day1 before
    start_mount day3/$c; rm mnt/a mnt/pending; sync mnt; diff -r before day1
    seqfs commit day1/$c; seqfs unmount mnt; wait $daemon
    shows day1/$c a=1 b=1 pending=3; shows day3/$c b=1
    for day in day?; do seqfs check $day/$c; done)sh");
}

TEST_CASE("a folder that lacks a part takes no write until it is back, or a repair accepts that") {
  const Scratch scratch;
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    put c a=1; put c b=2; mv c/part-00000 aside; cp -a c before
    exits 1 put c z=3; says 'part-00000/data: missing'; diff -r before c
    mv aside c/part-00000; put c z=3; shows c a=1 b=2 z=3
    rm -r c/part-00000; seqfs check --repair c >report; grep -q 'part-00000/data: missing' report
    put c y=4; shows c b=2 y=4 z=3)sh"));
}

TEST_CASE("a file beside the hidden folder of another of its commits is not taken as whole") {
  const Scratch scratch;
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    for pair in c.seq:c.seq c.map:c.map/data; do
      c=${pair%:*}; data=${pair#*:}
      put $c a=1; cp $data older; put $c a=2; cp older $data
      exits 3 seqfs cat $c link; says 'from another commit'; exits 3 seqfs check $c
      seqfs check --repair $c; shows $c a=1
    done)sh"));
}

TEST_CASE("a file without checksums that is overwritten in place never gives the other's bytes") {
  if (!CanMount()) return;
  for (const std::string size : {"4", "3000000"}) {
    INFO(size);
    const Scratch scratch;
    REQUIRE_SUCCESS(SafetyScript(scratch, "size=" + size + R"sh(
      make() {
        mkdir $1.in; for name in a g; do yes $2$name | head -c $size >$1.in/$name || true; done
        seqfs pack --compress none $1.seq $1.in; rm -r .$1.seq.seqfs
      }
      make old o; make new n
      cp old.seq read.seq; seqfs mount -o ro read.seq mnt; cmp mnt/a old.in/a
      cp new.seq read.seq
      # The kernel may hold the old bytes, which are right too.
      if cat mnt/g >got; then cmp got old.in/g; fi
      seqfs unmount mnt

      cp old.seq c.seq; kill_mount c.seq 'mv a b; echo more >>g'; cp new.seq c.seq
      seqfs check --repair c.seq >report; grep -q 'cannot save b .* written over' report
      seqfs extract c.seq shown; cmp shown/a new.in/a; cmp shown/g new.in/g
      [[ ! -e shown/recovered/b ]]
      [[ ! -e shown/recovered/g ]] || cmp shown/recovered/g <(cat old.in/g; echo more))sh"));
  }
}

TEST_CASE("a SequenceFile that is renamed under its mount still has only one writer") {
  if (!CanMount()) return;
  const Scratch scratch;
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    put c.seq a=1; start_mount c.seq; mv c.seq d.seq
    exits 5 put d.seq x=x
    echo 2 >mnt/b; seqfs commit mnt; mv d.seq e.seq
    exits 5 put e.seq x=x
    seqfs unmount mnt; wait $daemon; put e.seq z=3; shows e.seq a=1 b=2 z=3)sh"));
}

TEST_CASE("a mounted SequenceFile that is moved over another keeps the other's hidden folder") {
  if (!CanMount()) return;
  const Scratch scratch;
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    put next.seq a=1; put current.seq other=1; cp -a .current.seq.seqfs before
    start_mount next.seq; echo 2 >mnt/b; mv next.seq current.seq; seqfs unmount mnt; wait $daemon
    seqfs check current.seq; shows current.seq a=1 b=2
    diff -r before .current.seq.seqfs/kept/leftovers; [[ ! -e .next.seq.seqfs ]])sh"));
}

TEST_SUITE_END();

}  // namespace seqfs::test
