// Codecs and archives that are not part of a SequenceFile as stock Hadoop writes it.

#include "tests/records/printed.h"

namespace seqfs::test {

TEST_SUITE_BEGIN("other formats");

TEST_CASE("info shows the header of a file whose codec is unknown") {
  const Scratch scratch;
  WriteFile(scratch / "job/part-0", "SEQ\6" + AsText("long") + AsText("my.Value") + "\1\1" +
                                        AsText("my.Codec") + AsInt(1) + AsText("by") +
                                        AsText("me") + HandMade::kMarker);
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    for c in job job/part-0; do
      seqfs info $c >out
      for shown in LongWritable my.Value block 'codec: *my.Codec' by=me 'unreadable:.*part-0'; do grep -q "$shown" out; done
      seqfs info $c --json | grep -q '"unreadable"'; exits 1 seqfs text $c; says my.Codec
    done)sh"));
}

TEST_CASE("LZO is read and written if it was built in, and else refused with the option's name") {
  if (!HasHadoop()) return;
  for (const std::string mode : {"RECORD", "BLOCK"}) {
    const Scratch scratch;
    HadoopFile how = kNumberedTable;
    how.encoding = {mode, "io.airlift.compress.lzo.LzoCodec"};
    Records rows = NumberedRows(2000);
    rows[5].second = AsText(Random(1).Text(700'000));
    HadoopWrite(scratch / "c.seq", how, rows);
    CHECK_SAYS(Seqfs({"info", scratch / "c.seq"}).out, "lzo");
#if SEQFS_LZO
    CHECK(StoredRecords(scratch / "c.seq") == rows);
    CHECK(Seqfs({"cat", scratch / "c.seq", "5"}).out == Random(1).Text(700'000));
    REQUIRE_SUCCESS(Shell(scratch.path(), R"sh(printf '1\tnew\n' | seqfs load c.seq)sh"));
    rows.emplace_back(AsInt(1), AsText("new"));
    CHECK(HadoopScan(scratch / "c.seq") == rows);
#else
    CHECK_SAYS(Seqfs({"text", scratch / "c.seq"}).err, "-DSEQFS_LZO=ON");
    CHECK_SAYS(Seqfs({"load", scratch / "new.seq", "/dev/null", "--codec", "lzo"}).err,
               "-DSEQFS_LZO=ON");
#endif
  }
}

TEST_CASE("a HAR archive is recognised, and pack takes its files whole or not at all") {
  if (!HasHadoop()) return;
  const Scratch scratch;
  WriteFiles(scratch / "tree",
             {{"a b+c%.txt", "odd"}, {"deep/er/é", Random(1).Noise(3'000'000)}, {"nothing", ""}});
  REQUIRE_SUCCESS(
      Shell(scratch.path(),
            "mkdir tree/empty; chmod 640 tree/nothing; touch -d @1000000000 tree/nothing"));
  HadoopArchive(scratch / "tree", scratch / "all.har");
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    exits 1 seqfs ls all.har; says 'HAR archive'; exits 1 seqfs text all.har; says "'seqfs pack'"
    seqfs pack c all.har; seqfs extract c out.d; diff -r tree out.d
    [[ $(stat -c '%a %Y' out.d/nothing) == '640 1000000000' ]]
    seqfs pack whole all.har --keep-archives; seqfs ls whole | grep -qx _index
    for harm in 'truncate -s -1 part-0' 'truncate -s -9 _index' 'rm part-0' 'printf xx | dd of=part-0 seek=99 bs=1 conv=notrunc'; do
      rm -rf bad.har; cp -a all.har bad.har; (cd bad.har; eval "$harm")
      exits 1 seqfs pack new bad.har; says bad.har; test ! -e new
    done)sh"));
}

TEST_SUITE_END();

}  // namespace seqfs::test
