#include "tests/commands/toolbox_script.h"
#include "tests/support/library.h"
#include "tests/support/mount.h"

namespace seqfs::test {

TEST_SUITE_BEGIN("pack");

TEST_CASE("a tree survives pack and extract in every shape") {
  const Scratch scratch;
  REQUIRE_SUCCESS(ToolboxScript(scratch, R"sh(
    make_tree tree
    for name in 'é, x' one.map one.seq; do
      exits 0 seqfs pack "$name/" tree/ --codec LZ4 --compress Block --part-size 1GiB
      [[ ! -s out && ! -s err ]]
      seqfs check "$name"
      seqfs extract "$name" "$name.out"
      same_trees tree "$name.out"
    done
    [[ -z $(find . -name '*draft*') ]])sh"));
}

TEST_CASE("small files are stored as they are read, beside those that have to wait") {
  if (!HasHadoop()) return;
  const Scratch scratch;
  Random random(1);
  // As names they sort in another order than as paths.
  Files files{{"a/b", "1"}, {"a.txt", "2"}, {"a-/c", "3"}, {"a0", "4"}, {"a b/a/b", ""}};
  for (int i = 0; i < 300; ++i) files["many/" + std::to_string(i)] = random.Noise(30'000);
  WriteFiles(scratch / "tree", files);
  REQUIRE_SUCCESS(Shell(scratch.path(), R"sh(
    for name in folder one.map one.seq; do seqfs pack $name tree; done
    [[ $(ls folder) == $'_seqfs\npart-00000' ]])sh"));

  const Files before = files;
  for (int i = 0; i < 300; ++i) files["new/" + std::to_string(i)] = random.Noise(30'000);
  files["a.txt"] = "changed";
  files["large"] = random.Noise(3'000'000);
  WriteFiles(scratch / "tree", files);
  for (const std::string name : kShapeNames) {
    CAPTURE(name);
    REQUIRE_SUCCESS(ToolboxScript(
        scratch, "(ulimit -f 4000; exits 1 seqfs pack " + name + " tree/new); says 'too large'"));
    CHECK_SAME(FilesIn(scratch / name), before);
    REQUIRE_SUCCESS(Shell(scratch.path(), "seqfs pack " + name + " tree; seqfs check " + name));
    CheckHadoopSees(scratch / name, files);
  }
}

TEST_CASE("two sources with the same path do not lose a file silently") {
  const Scratch scratch;
  WriteFiles(scratch.path(), {{"u/f", "u"}, {"v/f", "v"}, {"v/g", "g"}});
  REQUIRE_SUCCESS(
      ToolboxScript(scratch, "exits 1 seqfs pack c u v; says 'f: cannot pack: an earlier source'"));
  CHECK_SAME(FilesIn(scratch / "c"), (Files{{"f", "u"}, {"g", "g"}}));
}

TEST_CASE("a part that is missing, or a tail that is torn, shows in the exit status") {
  const Scratch scratch;
  Store(scratch / "c", {{"a", "1"}});
  Store(scratch / "c", {{"b", "2"}});
  WriteFile(scratch / "torn", HandMade(RecordsOf({{"a", "1"}}), 1).bytes + "\1");
  REQUIRE_SUCCESS(ToolboxScript(scratch, R"sh(
    exits 3 seqfs extract torn torn.out
    exits 3 seqfs convert torn torn.map
    [[ $(seqfs cat torn.map a) == 1 ]]
    mv c/part-00000 aside
    exits 3 seqfs extract c c.out
    says 'part-00000/data: missing'
    exits 3 seqfs check c
    mv aside c/part-00000
    exits 0 seqfs check c
    rm -r c/part-00000
    exits 0 seqfs check --repair c)sh"));
  CHECK_SAME(FilesIn(scratch / "c"), (Files{{"b", "2"}}));
}

TEST_CASE("Hadoop reads what pack has made, added and replaced") {
  if (!HasHadoop()) return;
  const Scratch scratch;
  WriteFiles(scratch / "first", {{"a/b", "old"}, {"c", "kept"}});
  WriteFiles(scratch / "second", {{"a/b", "new"}, {"a/d", ""}});
  WriteFile(scratch / "lone", "single");
  for (const char* name : kShapeNames) {
    REQUIRE_SUCCESS(Seqfs({"pack", scratch / name, scratch / "first"}));
    REQUIRE_SUCCESS(Seqfs({"pack", scratch / name, scratch / "second", scratch / "lone"}));
    CheckHadoopSees(scratch / name,
                    {{"a/b", "new"}, {"a/d", ""}, {"c", "kept"}, {"lone", "single"}});
  }
}

TEST_CASE("pack takes tar, zip and standard input") {
  const Scratch scratch;
  REQUIRE_SUCCESS(ToolboxScript(scratch, R"sh(
    make_tree tree
    truncate -s 3M tree/sparse; echo x >>tree/sparse; truncate -s 6M tree/sparse
    tar --posix --sparse -C tree -czf tree.tar.gz .
    seqfs pack named tree.tar.gz
    cat tree.tar.gz | seqfs pack piped -
    for name in named piped; do seqfs extract $name $name.out; same_trees tree $name.out; done

    mkdir -p zipped/é; echo text >zipped/é/ü; ln -s é/ü zipped/link
    (cd zipped && LC_ALL=C.UTF-8 zip -qry ../z.ZIP .)
    seqfs pack z z.ZIP
    seqfs extract z z.out
    diff -r --no-dereference zipped z.out
    seqfs pack whole z.ZIP --keep-archives
    seqfs cat whole z.ZIP | cmp - z.ZIP)sh"));
}

TEST_CASE("pack names what it cannot take, and takes the rest") {
  const Scratch scratch;
  REQUIRE_SUCCESS(ToolboxScript(scratch, R"sh(
    mkdir -p in/sub; echo a >in/a; head -c 3000000 /dev/urandom >in/b
    exits 1 seqfs pack none missing; says 'missing: cannot pack: No such file'
    echo junk | exits 1 seqfs pack none -; says 'standard input'
    [[ ! -e none ]]

    truncate -s 2G huge
    exits 1 seqfs pack c missing huge in/a; says missing; says 'huge: cannot pack: a file has at most'
    [[ $(seqfs ls c) == a ]]

    tar -C in -cf whole.tar a b; head -c 2000000 whole.tar >cut.tar
    exits 1 seqfs pack cut cut.tar; says 'cut.tar: cannot pack: it ends within b'
    [[ ! -e cut ]]
    seqfs pack full whole.tar
    exits 1 seqfs pack full cut.tar; says 'nothing was packed'
    seqfs cat full b | cmp - in/b

    tar -P -C in/sub -cf up.tar ../a
    exits 1 seqfs pack up up.tar; says "'..'"
    mkdir -p clash/a; touch clash/a/x
    exits 1 seqfs pack c clash; says 'has a file of that name'
    [[ $(seqfs cat c a) == a ]])sh"));
}

TEST_CASE("pack leaves out the container itself") {
  const Scratch scratch;
  REQUIRE_SUCCESS(ToolboxScript(scratch, R"sh(
    for name in folder one.map one.seq; do
      mkdir in.$name; cd in.$name; echo a >a
      seqfs pack $name .; seqfs pack $name .
      [[ $(seqfs ls -R $name) == a ]]
      exits 1 seqfs pack $name $name; says 'the container itself'
      cd ..
    done)sh"));
}

TEST_CASE("an interrupted pack changes nothing") {
  const Scratch scratch;
  REQUIRE_SUCCESS(ToolboxScript(scratch, R"sh(
    mkdir in place; echo a >in/a; head -c 3000000 /dev/urandom >in/b; tar -C in -cf in.tar a b
    mkfifo pipe
    # The pack has taken most of the bytes when head ends, and waits for more.
    interrupt() {
      seqfs pack "place/$2" - <pipe &
      local pack=$!
      exec 3>pipe
      head -c 2000000 in.tar >&3
      kill "-$1" $pack
      exits $((128 + $1)) wait $pack
      exec 3>&-
    }
    state() { find place -type f -exec md5sum {} + | sort; }
    for name in folder one.seq; do
      interrupt 15 $name
      [[ -z $(ls -A place) ]]
      interrupt 9 $name
      [[ -z $(ls place) ]]
      seqfs pack place/$name in/a
      [[ -z $(find place -name '*draft*') ]]
      before=$(state)
      interrupt 15 $name
      [[ $(state) == "$before" ]]
      interrupt 9 $name
      seqfs check place/$name
      [[ $(seqfs ls place/$name) == a ]]
      rm -r place; mkdir place
    done)sh"));
}

TEST_CASE("a terminal that closes leaves no draft") {
  const Scratch scratch;
  REQUIRE_SUCCESS(ToolboxScript(scratch, R"sh(
    mkdir place; head -c 3000000 /dev/urandom >large; tar -cf in.tar large
    mkfifo pipe messages
    # The shell and the kernel each send SIGHUP. Many of them make sure that one meets the cleanup.
    seqfs pack place/c - <pipe &
    pack=$!
    exec 3>pipe
    head -c 2000000 in.tar >&3
    while kill -HUP $pack 2>/dev/null; do :; done
    exits 129 wait $pack
    exec 3>&-
    [[ -z $(ls -A place) ]]

    # Behind ssh or tee, the next message meets a closed pipe instead.
    env --default-signal=PIPE seqfs pack place/c - missing large <pipe 2>messages &
    pack=$!
    exec 3>pipe 4<messages 4<&-
    cat in.tar >&3
    exec 3>&-
    exits 141 wait $pack
    [[ -z $(ls -A place) ]])sh"));
}

TEST_CASE("pack keeps what a mount has left uncommitted") {
  const Scratch scratch;
  {
    Container container(scratch / "c", Creating());
    Put(container, "left", "over");
  }
  CHECK(Seqfs({"pack", scratch / "c", scratch / "missing"}).status == 1);
  CHECK_SAME(FilesIn(scratch / "c"), (Files{{"left", "over"}}));
}

TEST_CASE("the commands on a mounted container") {
  if (!CanMount()) return;
  const Scratch scratch;
  Mount mount(scratch / "c", {"--create"});
  WriteFile(mount / "new", "fresh");
  REQUIRE_SUCCESS(ToolboxScript(scratch, R"sh(
    [[ $(seqfs ls c --keys) == $'new\tnew' && $(seqfs cat c new) == fresh ]]
    seqfs extract c copy; [[ $(<copy/new) == fresh ]]
    exits 0 seqfs info c --json; grep -q '"pending_changes": true' out
    exits 5 seqfs pack c copy
    exits 1 seqfs convert c d; says 'seqfs commit'
    seqfs commit c; seqfs convert c d; [[ $(seqfs cat d new) == fresh ]])sh"));
  mount.Unmount();
}

TEST_SUITE_END();

}  // namespace seqfs::test
