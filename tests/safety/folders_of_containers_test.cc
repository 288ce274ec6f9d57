// Sources that are made of several containers arrive whole.

#include <algorithm>

#include "tests/safety/safety_script.h"

namespace seqfs::test {

TEST_SUITE_BEGIN("convert");

TEST_CASE("a folder of containers shows their links, directories and attributes") {
  const Scratch scratch;
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    for name in a b c d; do make_tree $name/$name-files; done
    mkdir all want want/dt=1
    seqfs pack all/a.seq a; seqfs pack all/b.seq b; seqfs pack all/c.map c; seqfs pack all/dt=1 d
    seqfs extract all got; seqfs convert all converted; seqfs check converted; seqfs extract converted again
    for folder in got again; do
      for name in a b c; do same_trees $name/$name-files $folder/$name-files; done
      same_trees d/d-files $folder/dt=1/d-files
    done
    seqfs extract converted/dt=1 alone; same_trees d/d-files alone/d-files

    rm -r all/dt=1; seqfs check all
    exits 1 put all x=x; says 'a folder of containers'
    seqfs convert all one.seq; seqfs extract one.seq flat; same_trees b/b-files flat/b-files)sh"));
}

TEST_CASE("a folder of containers says when one of them has changes or leftovers") {
  if (!CanMount()) return;
  const Scratch scratch;
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    mkdir t; put t/dt=1 a=1; cp -a t/dt=1 before; put t/dt=1 a=2; cp -a before/part-00000 t/dt=1
    shows t dt=1/a=2; exits 3 seqfs check t
    kill_mount t/dt=1 'echo 3 >b'
    exits 3 seqfs extract t got; says 'uncommitted changes'; exits 3 seqfs convert t converted
    seqfs commit t/dt=1; shows t dt=1/a=2 dt=1/b=3)sh"));
}

TEST_CASE("a commit of a folder does not succeed while a container in it has changes") {
  if (!CanMount()) return;
  const Scratch scratch;
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    mkdir -p table/dt=1; put own top=1
    for member in table/dt=1/h=2 own/added.seq; do
      put $member a=1; kill_mount $member 'echo 2 >b'
      exits 1 seqfs commit ${member%%/*}; says "run 'seqfs commit $PWD/$member'"
      seqfs commit $member; seqfs commit ${member%%/*}
    done)sh"));
}

TEST_CASE("convert keeps subfolders, so that seqfs and Hadoop agree") {
  if (!HasHadoop()) return;
  for (const Encoding& encoding : {Encoding{"NONE", ""}, Encoding{"BLOCK", "DefaultCodec"}}) {
    const Scratch scratch;
    const std::map<std::string, Files> parts{
        {"a", {{"x", "1"}, {"deep/y", "2"}}}, {"b", {{"x", "3"}}}, {"dt=1/h=2", {{"x", "4"}}}};
    for (const auto& [folder, files] : parts) {
      Records records = RecordsOf(files);
      std::ranges::reverse(records);
      HadoopWrite(scratch / ("in/" + folder + "/000000_0"), {.encoding = encoding}, records);
    }
    HadoopWrite(scratch / "in/top", {.encoding = encoding}, RecordsOf({{"a/deep/z", "5"}}));
    REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
      seqfs convert in new; seqfs check new
      exits 1 seqfs convert in new.seq; says 'has subfolders'; [[ ! -e new.seq ]])sh"));
    CHECK_SAME(FilesIn(scratch / "new"), FilesIn(scratch / "in"));
    for (const auto& [folder, files] : parts) CheckHadoopSees(scratch / ("new/" + folder), files);
    CheckHadoopSees(scratch / "new/part-00000", {{"a/deep/z", "5"}});
  }
}

TEST_CASE("files that were joined with cat are named, and a repair keeps all their records") {
  if (!HasHadoop()) return;
  for (const std::string key_class : {"Text", "NullWritable"}) {
    const Scratch scratch;
    const std::array encodings{Encoding{"NONE", ""}, Encoding{"BLOCK", "DefaultCodec"},
                               Encoding{"RECORD", "GzipCodec"}};
    Records all;
    for (size_t part = 0; part < encodings.size(); ++part) {
      Records records;
      for (int i = 0; i < 30; ++i) {
        const std::string name = std::to_string(999 - all.size() - records.size());
        records.emplace_back(key_class == "Text" ? AsText(name) : "", AsBytes(name));
      }
      HadoopWrite(scratch / ("part-" + std::to_string(part)),
                  {.encoding = encodings.at(part), .key_class = key_class}, records);
      all.insert(all.end(), records.begin(), records.end());
    }
    REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
      mkdir folder; cat part-* >all.seq; cp all.seq folder/all; cp all.seq original
      for c in all.seq folder; do
        exits 3 seqfs ls $c; says "a second header is at offset $(stat -c %s part-0)"
        exits 1 put $c x=x
        seqfs check --repair $c | grep 'sound, 90 files'
      done
      cmp original .all.seq.seqfs/kept/all.seq)sh"));
    CHECK((HadoopScan(scratch / "all.seq") == all));
    CHECK(HadoopScan(scratch / "folder").size() == all.size());
  }
}

TEST_SUITE_END();

}  // namespace seqfs::test
