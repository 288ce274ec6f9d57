// What a copy of an older state leaves behind is recognised, and never acted on.

#include <filesystem>

#include "tests/safety/safety_script.h"

namespace seqfs::test {

TEST_SUITE_BEGIN("leftovers");

TEST_CASE("a journal that a later commit includes is named, ignored and set aside") {
  if (!CanMount() || !HasHadoop()) return;
  ForEachShape(R"sh(
    mkdir live; put live/$c a=1
    seqfs mount live/$c mnt
    echo 2 >mnt/a; rsync -aI live/ copy
    echo 3 >mnt/a; echo z >mnt/z; seqfs unmount mnt; rsync -aI live/ copy
    exits 0 seqfs ls copy/$c; says 'journal: a leftover'
    shows copy/$c a=3 z=z
    seqfs commit copy/$c
    [[ -e $(hidden copy/$c)/kept/leftovers/journal && ! -e $(hidden copy/$c)/journal ]]
    exits 0 seqfs check copy/$c; [[ ! -s err ]]
    seqfs info copy/$c | grep 'set aside:.*/kept')sh",
               [](const Scratch& scratch, const std::string& name) {
                 CheckHadoopSees(scratch / ("copy/" + name), {{"a", "3\n"}, {"z", "z\n"}});
               });
}

TEST_CASE("an intent that a later commit has passed is not carried out") {
  ForEachShape(R"sh(
    mkdir live source; put live/$c a=1 b=1; echo 2 >source/a
    # The first rename is a writer's test of the filesystem, and the second is the commit point.
    killed_at renameat 3 seqfs pack live/$c source
    [[ -e $(hidden live/$c)/intent ]]
    rsync -aI live/ copy; shows copy/$c a=2 b=1
    put live/$c a=3 z=z; rsync -aI live/ copy
    exits 0 seqfs ls copy/$c; says 'intent: a leftover'
    put copy/$c y=y
    shows copy/$c a=3 b=1 y=y z=z
    seqfs check copy/$c)sh");
}

TEST_CASE("a journal from another line of history is not shown, and a repair saves its files") {
  if (!CanMount()) return;
  ForEachShape(R"sh(
    mkdir live; put live/$c a=1 b=1
    kill_mount live/$c 'echo shared >shared'
    rsync -aI live/ copy
    kill_mount copy/$c 'mkdir d; echo mine >d/new; echo mine >a'
    put live/$c a=2; rsync -aI live/ copy
    exits 3 seqfs ls copy/$c; says 'a repair saves their files'
    [[ $(seqfs cat copy/$c a) == 2 ]]
    exits 1 put copy/$c x=x; exits 1 seqfs commit copy/$c
    seqfs check --repair copy/$c
    shows copy/$c a=2 b=1 shared=shared recovered/a=mine recovered/d/new=mine)sh");
}

TEST_CASE("a copy made during a commit and without the hidden folder loses nothing") {
  const Scratch scratch;
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    mkdir source; echo 2 >source/a; marked=0
    for call in 2 3 4 5 6 7; do
      rm -rf live copy; put live a=1 b=1
      killed_at renameat $call seqfs pack live source
      rsync -a --exclude='_*' live/ copy; cp -a copy before
      if [[ -e copy/seqfs-commit-in-progress ]]; then
        marked=$((marked + 1))
        exits 1 seqfs commit copy; says 'copied during a commit'
        exits 3 seqfs cat copy b
      else
        seqfs commit copy
      fi
      diff -r before copy; rm -r before
      seqfs check --repair copy; [[ $(seqfs cat copy b) == 1 ]]
    done
    ((marked > 0)))sh"));
}

TEST_CASE("an intent whose files are not what it expects takes no step") {
  const Scratch scratch;
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    mkdir source; put c a=1 b=1; echo 2 >source/a
    killed_at renameat 3 seqfs pack c source
    truncate -s -1 "$(ls -d c/_seqfs/staged-* | tail -1)/data"
    rm c/_seqfs/lock; cp -a c before
    exits 1 seqfs commit c; says 'cannot be finished'; says 'missing or incomplete'
    diff -r before c
    seqfs check --repair c; shows c a=1 b=1
    [[ -e c/_seqfs/kept/leftovers/intent ]])sh"));
}

TEST_CASE("a retired part that a copy brings back is not shown, and check names it") {
  if (!CanMount() || !HasHadoop()) return;
  const Scratch scratch;
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    put live a=1 g=1 k=1; rsync -aI live/ copy; rsync -aI --exclude='_*' live/ bare
    seqfs mount live mnt; echo 2 >mnt/a; rm mnt/g; seqfs unmount mnt
    rsync -aI live/ copy; rsync -aI --exclude='_*' live/ bare
    shows copy a=2 k=1
    exits 3 seqfs check copy; grep 'copy/part-00000: a later commit has retired' out
    seqfs commit copy; seqfs check copy
    [[ $(seqfs cat copy/_seqfs/kept/part-00000.old g) == 1 ]]

    mkdir copy/part-00000; shows copy a=2 k=1  # As 'aws s3 sync --delete' leaves it.
    exits 3 seqfs check copy; seqfs commit copy; seqfs check copy

    exits 3 seqfs ls bare; says 'not those of one commit'
    rm -r bare/part-00000; shows bare a=2 k=1)sh"));
  CheckHadoopSees(scratch / "copy", {{"a", "2\n"}, {"k", "1\n"}});
}

TEST_CASE("a copy without the hidden folder is whole after a commit that only removes a part") {
  if (!CanMount() || !HasHadoop()) return;
  const Scratch scratch;
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    put c a=1; put c b=1; put c d=1; put c e=1
    for name in a b; do seqfs mount c mnt; rm mnt/$name; seqfs unmount mnt; done
    [[ $(ls -d c/part-* | wc -l) == 3 ]]
    rsync -a --exclude='_*' c/ bare; shows bare d=1 e=1
    put bare f=1; rm -r bare/_seqfs; shows bare d=1 e=1 f=1)sh"));
  CheckHadoopSees(scratch / "c", {{"d", "1\n"}, {"e", "1\n"}});
}

TEST_CASE("an older backup that is restored over newer parts is shown, and they are kept") {
  const Scratch scratch;
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    put c a=1; cp -a c backup; put c b=2; rsync -aI backup/ c
    exits 3 seqfs ls c; says 'part-00001: it is from another state'; [[ $(<out) == a ]]
    exits 1 put c x=x
    seqfs check --repair c; shows c a=1 b=2)sh"));
}

TEST_CASE("the hidden folder of another container is set aside, not removed") {
  const Scratch scratch;
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    mkdir source; echo 1 >source/a; ln -s a source/link
    for replace in 'put c.seq a=2' 'put new.seq a=2; mv new.seq c.seq; put c.seq a=2'; do
      rm -rf ./*.seq .*.seqfs; seqfs pack c.seq source
      mv c.seq old.seq; eval "$replace"
      [[ $(seqfs ls c.seq) == a ]]
      mv .c.seq.seqfs/kept/leftovers .old.seq.seqfs
      [[ $(seqfs ls old.seq | xargs) == 'a link' ]]
    done)sh"));
}

TEST_CASE("an index without its data is damage") {
  const Scratch scratch;
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    put c a=1; put c b=2; rm c/part-00000/data; cp -a c bare; rm -r bare/_seqfs
    for folder in c bare; do
      exits 3 seqfs ls $folder; says 'part-00000/data: missing'; [[ $(<out) == b ]]
      exits 3 seqfs check $folder
      seqfs check --repair $folder; shows $folder b=2; [[ ! -e $folder/part-00000 ]]
    done
    put one.map a=1; rm one.map/data; exits 3 seqfs ls one.map; [[ ! -s out ]]
    rm -r one.map/_seqfs; exits 3 seqfs ls one.map; says 'data: missing')sh"));
}

TEST_CASE("no .crc goes stale in the hidden folder") {
  if (!CanMount()) return;
  // Each sidecar names the digest of its file, as one of Hadoop's would hold its checksums.
  ForEachShape(R"sh(
    add_sidecars() {
      find live -type f ! -name '*.crc' | while read -r f; do md5sum <"$f" >"${f%/*}/.${f##*/}.crc"; done
    }
    check_sidecars() {
      find live -name '.*.crc' | while read -r crc; do
        name=${crc##*/.}; [[ $(md5sum <"${crc%/*}/${name%.crc}") == $(<"$crc") ]]
      done
    }
    mkdir live; put live/$c a=1
    add_sidecars; put live/$c b=2; check_sidecars
    kill_mount live/$c 'echo 3 >a'
    add_sidecars; kill_mount live/$c 'echo 4 >a'; check_sidecars
    add_sidecars; seqfs commit live/$c; check_sidecars)sh");
}

TEST_CASE("a file that is replaced by one of the same size and time is scanned again") {
  const Scratch scratch;
  Random random(1);
  Records records;
  for (int i = 100; i < 200; ++i)
    records.emplace_back(AsText(std::to_string(i)), AsBytes(random.Noise(500)));
  const std::string path = scratch / "file";
  WriteFile(path, HandMade(records, 5).bytes);
  const auto time = std::filesystem::last_write_time(path);
  CHECK_SAME(FilesIn(path), FilesOf(records));
  for (const bool is_in_place : {false, true}) {
    const Attributes before = LocalStorage()->Stat(path).value();
    records[50].first = AsText(is_in_place ? "odd" : "new");
    // The clock of a filesystem can be coarser than this test is quick.
    while (LocalStorage()->Stat(path).value().ctime == before.ctime) {
      WriteFile(is_in_place ? path : path + ".new", HandMade(records, 5).bytes);
      if (!is_in_place) std::filesystem::rename(path + ".new", path);
      std::filesystem::last_write_time(path, time);
    }
    CHECK_SAME(FilesIn(path), FilesOf(records));
  }
}

TEST_SUITE_END();

}  // namespace seqfs::test
