// A journal of several files, of which a copy may lack one or have one too many.

#include "tests/safety/safety_script.h"

namespace seqfs::test {
namespace {

// Leaves a=1 committed, b=2 folded, and c=3 in the journal's later file.
void LeaveLaterFile(const std::string& path) {
  Store(path, {{"a", "1\n"}});
  Container container(path, Writing());
  Put(container, "b", "2\n");
  container.Fold();
  Put(container, "c", "3\n");
  container.Sync();
}

// The script finds the container in $c, and its journal's later file in $later.
void WithLaterFile(const std::string& script) {
  for (const std::string name : kShapeNames) {
    INFO(name);
    const Scratch scratch;
    LeaveLaterFile(scratch / name);
    REQUIRE_SUCCESS(SafetyScript(
        scratch, "c=" + name + "; later=$(ls $(hidden $c)/journal-*); test -f $later\n" + script));
  }
}

}  // namespace

TEST_SUITE_BEGIN("journal files");

TEST_CASE("a commit takes in all files of a journal, and leaves none") {
  WithLaterFile(R"sh(
    shows $c a=1 b=2 c=3; exits 4 seqfs check $c
    seqfs commit $c; shows $c a=1 b=2 c=3; seqfs check $c
    [[ $(ls $(hidden $c)) != *journal* ]])sh");
}

TEST_CASE("a later file that is missing or wiped is named, and a repair keeps what came before") {
  for (const std::string harm : {"rm $later", "head -c 4096 /dev/zero >$later"}) {
    INFO(harm);
    WithLaterFile(harm + R"sh(
      exits 3 seqfs ls $c; says ${later##*/}; [[ $(xargs <out) == 'a b' ]]
      if put $c d=4; then false; fi
      seqfs check --repair $c; shows $c a=1 b=2; seqfs check $c)sh");
  }
}

TEST_CASE("a later file that comes back after its commit is not replayed") {
  WithLaterFile(R"sh(
    cp -a $later saved; put $c c=newer; cp -a saved $later
    shows $c a=1 b=2 c=newer
    put $c d=4; shows $c a=1 b=2 c=newer d=4; test ! -e $later; seqfs check $c)sh");
}

TEST_CASE("a later file without the first is named, and kept") {
  WithLaterFile(R"sh(
    cp -a $later saved; rm $(hidden $c)/journal
    seqfs ls $c >out 2>err || true; says ${later##*/}; [[ $(<out) == a ]]
    put $c d=4; shows $c a=1 d=4
    cmp saved $(find $(hidden $c)/kept -name ${later##*/}))sh");
}

TEST_SUITE_END();

}  // namespace seqfs::test
