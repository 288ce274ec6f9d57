#include <filesystem>
#include <set>

#include "container/records.h"
#include "tests/records/printed.h"

namespace seqfs::test {

TEST_SUITE_BEGIN("text");

TEST_CASE("every mode and codec is printed as Hadoop prints it, across many slices") {
  if (!HasHadoop()) return;
  for (const Encoding& encoding : AllEncodings()) {
    INFO(encoding.mode, " ", encoding.codec);
    const Scratch scratch;
    const bool is_quick = encoding.mode == "NONE" || encoding.codec == "SnappyCodec";
    HadoopFile how = kNumberedTable;
    how.encoding = encoding;
    Records rows = NumberedRows(is_quick ? 150'000 : 300);
    // It is too large to be read ahead.
    if (is_quick) rows[70'000].second = AsText(std::string(9'000'000, 'x'));
    HadoopWrite(scratch / "c.seq", how, rows);
    CHECK(FirstDifference(Printed({scratch / "c.seq"}), HadoopText({scratch / "c.seq"})) == "");
  }
}

TEST_CASE("parts come in name order, and nothing is left behind") {
  if (!HasHadoop()) return;
  const Scratch scratch;
  HadoopFile how = kNumberedTable;
  how.parts = 2;
  HadoopWrite(scratch / "table/day=2", how, NumberedRows(50));
  how.kind = "map";
  HadoopWrite(scratch / "table/day=1", how, NumberedRows(50, 100));
  WriteFile(scratch / "expected",
            HadoopText({scratch / "table/day=1/part*/data", scratch / "table/day=2/part*"}));
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    export XDG_CACHE_HOME=$PWD/cache
    before=$(facts table)
    seqfs text table | cmp - expected
    seqfs text table/day=1/part* table/day=2/part* | cmp - expected
    seqfs text table --values | cmp - <(cut -f2 expected)
    for n in 0 1 25 26 100 101; do seqfs text table/day=1 table/day=2 --limit $n | cmp - <(head -$n expected); done
    exits 2 seqfs text table --limit -1; exits 2 seqfs text table --json --values
    [[ $(facts table) == "$before" && ! -e cache ]])sh"));
}

TEST_CASE("a limit reads only the start, and a large one is exact") {
  const Scratch scratch;
  const Records rows = NumberedRows(200'000);
  WriteFile(scratch / "c.seq", HandMade(rows, 100, "IntWritable", "Text").bytes);
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    seqfs text c.seq >all; seqfs text c.seq --limit 123456 | cmp - <(head -123456 all)
    truncate -s 10G c.seq
    traced -e trace=pread64 -o calls seqfs text c.seq --limit 10 | cmp - <(head -10 all)
    (($(awk '{ sum += $NF } END { print sum }' calls) < 500000)))sh"));
}

TEST_CASE("a file that holds itself in a value gives each record once") {
  const Scratch scratch;
  Records rows = NumberedRows(30'000);
  rows.emplace_back(AsInt(-1), AsText(HandMade(rows, 10, "IntWritable", "Text").bytes));
  rows.append_range(NumberedRows(10));
  WriteFile(scratch / "c.seq", HandMade(rows, 10, "IntWritable", "Text").bytes);
  CHECK(StoredRecords(scratch / "c.seq") == rows);
}

TEST_CASE("damage is skipped at sync points, named, and gives status 3") {
  const Scratch scratch;
  const HandMade made(NumberedRows(100), 10, "IntWritable", "Text");
  WriteFile(scratch / "whole.seq", made.bytes);
  WriteFile(scratch / "bad.seq", made.bytes);
  FlipByte(scratch / "bad.seq", made.spans[25].offset);
  WriteFile(scratch / "torn.seq", made.bytes.substr(0, made.bytes.size() - 3));
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    seqfs text whole.seq >all
    exits 3 seqfs text bad.seq; says 'bad.seq: skipped'; cmp out <(sed 26,30d all)
    seqfs text bad.seq --limit 25 | cmp - <(head -25 all)
    exits 3 seqfs text torn.seq; says 'torn bytes'; cmp out <(head -99 all)
    mkdir log; cp torn.seq log/open.tmp; seqfs text log | cmp - <(head -99 all)
    cat whole.seq whole.seq >joined.seq; exits 3 seqfs text joined.seq; says 'joined with cat')sh"));
}

TEST_CASE("no flipped byte gives a wrong record where a .crc or the catalog can tell") {
  if (!HasHadoop()) return;
  const Scratch scratch;
  Random random(1);
  Files files;
  for (int i = 0; i < 300; ++i) files["file" + std::to_string(i)] = random.Noise(50);
  const Records stored = RecordsOf(files);
  const std::set<Records::value_type> known(stored.begin(), stored.end());
  HadoopWrite(scratch / "hadoop.seq", {}, stored);
  Store(scratch / "own.seq", files);
  for (const std::string name : {"hadoop.seq", "own.seq"}) {
    const uint64_t size = std::filesystem::file_size(scratch / name);
    for (int round = 0; round < 100; ++round) {
      const uint64_t offset = 300 + random.Below(size - 300);
      INFO(name, " at ", offset);
      FlipByte(scratch / name, offset);
      Records found;
      const ReadResult result = ReadRecords(
          scratch / name, {.on_damage = [](auto&) {}},
          [&](const StoredRecord& record) { found.emplace_back(record.key, record.value); });
      CHECK((result.has_damage || found == stored));
      // The catalog is searched by key, so a changed key shows only at the end of the part.
      for (const auto& record : found) {
        CHECK((known.contains(record) ||
               (name == "own.seq" && !files.contains(record.first.substr(1)))));
      }
      FlipByte(scratch / name, offset);
    }
  }
}

TEST_CASE("uncommitted changes and missing parts are named") {
  if (!CanMount()) return;
  ForEachShape(R"sh(
    put $c a=1; kill_mount $c 'echo 2 >b'
    exits 4 seqfs text $c --values; says "seqfs commit"; [[ $(<out) == 1 ]]
    seqfs commit $c; [[ $(seqfs text $c --values | xargs) == '1 2' ]]
    if [[ $c == folder ]]; then rm -r $c/part-00000; exits 3 seqfs text $c; says part-00000; fi)sh");
}

TEST_CASE("control characters are escaped on a terminal, and only there") {
  REQUIRE_SUCCESS(SafetyScript(Scratch(), R"sh(
    printf 'k\e[2J\tv\a\xc2\x9b\n' >lines; seqfs load c.seq lines; seqfs text c.seq | cmp - lines
    on_terminal() { script -qec "seqfs text c.seq $1" /dev/null | tr -d '\r'; }
    [[ $(on_terminal '') == 'k\x1b[2J'$'\t''v\x07\xc2\x9b' && $(on_terminal --values) == 'v\x07\xc2\x9b' ]]
    [[ $(on_terminal --json) == '{"key":"k\u001b[2J","value":"v\u0007\u009b"}' ]])sh"));
}

TEST_CASE("following gives each record once, as files grow byte by byte, appear and are renamed") {
  if (!HasHadoop()) return;
  for (const Encoding& encoding : {Encoding{"NONE", ""}, Encoding{"BLOCK", "SnappyCodec"}}) {
    INFO(encoding.mode);
    const Scratch scratch;
    HadoopFile how = kNumberedTable;
    how.encoding = encoding;
    HadoopWrite(scratch / "first", how, NumberedRows(50'000));
    HadoopWrite(scratch / "second", how, NumberedRows(10, 50'000));
    REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
      mkdir log; seqfs text first second >expected
      timeout 120 seqfs text log --follow --limit 50011 >followed 2>errors & follower=$!
      size=$(stat -c %s first)
      for end in 0 2 50 140 $((size / 3)) $((size / 2)) $((size - 1)) $size; do
        have=$(stat -c %s log/1.tmp 2>/dev/null || echo 0)
        dd if=first iflag=skip_bytes,count_bytes skip=$have count=$((end - have)) bs=1M status=none >>log/1.tmp
        sleep 0.25
      done
      await() { while (($(wc -l <followed) < $1)); do kill -0 $follower; sleep 0.05; done; }
      await 50000; mv log/1.tmp log/1; cp second log/.2; mv log/.2 log/2
      await 50010; sleep 0.5; printf '7\tlast\n' | tee -a expected | seqfs load log
      wait $follower; cmp followed expected)sh"));
  }
}

TEST_CASE("following stops rather than repeat the records of a rewritten part") {
  REQUIRE_SUCCESS(SafetyScript(Scratch(), R"sh(
    put c a=1
    timeout 120 seqfs text c --follow >followed 2>err & follower=$!
    await() { while (($(wc -l <followed) < $1)); do kill -0 $follower; sleep 0.05; done; }
    await 1; put c b=2; await 2; seqfs compact c
    if wait $follower; then false; fi
    says rewritten; [[ $(cut -f1 followed | xargs) == 'a b' ]])sh"));
}

TEST_SUITE_END();

}  // namespace seqfs::test
