#include "tests/records/printed.h"

namespace seqfs::test {

TEST_SUITE_BEGIN("load");

TEST_CASE("Hadoop reads what is loaded and appended, in input order and with repeated keys") {
  if (!HasHadoop()) return;
  Random random(1);
  Records expected;
  std::string lines;
  for (int i = 0; i < 60'000; ++i) {
    const auto key = static_cast<int32_t>(random.Below(1000)) - 500;
    const std::string value = i % 7 == 0 ? "" : "a\tb " + std::to_string(random.Below(UINT64_MAX));
    expected.emplace_back(AsInt(key), AsText(value));
    lines += std::to_string(key) + '\t' + value + '\n';
  }
  Records sorted = expected;
  std::ranges::stable_sort(sorted, {}, [](const auto& record) {
    return static_cast<int32_t>(LoadU32(record.first.data()));
  });
  for (const std::string options : {"", "--compress none", "--compress record --codec zlib"}) {
    for (const std::string name : kShapeNames) {
      INFO(name, " ", options);
      const Scratch scratch;
      WriteFile(scratch / "lines", lines);
      REQUIRE_SUCCESS(SafetyScript(scratch, "c=" + name + "; options='" + options + R"sh('
        head -50000 lines | seqfs load $c --key-class IntWritable --part-size 100k $options
        test ! -e $(hidden $c)
        sed -n 50001,59000p lines | seqfs load $c; seqfs load $c /dev/null; seqfs load $c <(tail -1000 lines)
        seqfs check $c; [[ $(seqfs ls $c | wc -l) == 60000 ]])sh"));
      for (const int splits : {1, 7}) {
        CHECK(HadoopScan(scratch / name, splits) == (name == "one.map" ? sorted : expected));
      }
      if (name != "one.map") continue;
      CHECK(HadoopGet(scratch / name, {AsInt(-500), AsInt(499), AsInt(500)}) ==
            std::vector<std::optional<std::string>>{
                sorted[0].second,
                std::ranges::find(sorted, AsInt(499), &Records::value_type::first)->second,
                {}});
    }
  }
}

TEST_CASE("a load adds to what Hadoop has written, and keeps a job's partitions") {
  if (!HasHadoop()) return;
  for (const HadoopFile& how :
       {HadoopFile{"sequence", {"BLOCK", "GzipCodec"}, 0, "IntWritable", "Text"},
        HadoopFile{"sequence", {"NONE", ""}, 3, "IntWritable", "Text"},
        HadoopFile{"bloom", {"RECORD", "SnappyCodec"}, 0, "IntWritable", "Text"},
        HadoopFile{"map", {"NONE", ""}, 3, "IntWritable", "Text"}}) {
    INFO(how.kind, " ", how.parts);
    const Scratch scratch;
    HadoopWrite(scratch / "c", how, NumberedRows(100));
    Records expected = HadoopScan(scratch / "c");
    REQUIRE_SUCCESS(
        Shell(scratch.path(), R"sh(printf '200\tnew\n-4\tlow\n' | seqfs load c; seqfs check c)sh"));
    expected.append_range(Records{{AsInt(200), AsText("new")}, {AsInt(-4), AsText("low")}});
    const Records found = HadoopScan(scratch / "c");
    CHECK((how.kind == "sequence" ? found == expected
                                  : std::ranges::is_permutation(found, expected)));
    CHECK(StoredRecords(scratch / "c") == found);
    if (how.kind == "sequence") continue;
    CHECK(HadoopGet(scratch / "c", {AsInt(200), AsInt(-4)}, how.parts > 0) ==
          std::vector<std::optional<std::string>>{AsText("new"), AsText("low")});
  }
}

TEST_CASE("a load keeps the attributes, links and uncommitted changes of a container of files") {
  if (!CanMount()) return;
  ForEachShape(R"sh(
    make_tree tree; seqfs pack $c tree; kill_mount $c 'echo pending >pending'
    printf 'loaded\t68 69\none\t32\n' | seqfs load $c
    seqfs check $c; seqfs extract $c out.d
    [[ $(cat out.d/{loaded,one~2,pending}) == hi2pending ]]
    rm out.d/{loaded,one~2,pending}; touch -r tree out.d; same_trees tree out.d)sh");
}

TEST_CASE("a torn tail, an empty file or folder, and a hard-linked copy are no obstacle") {
  REQUIRE_SUCCESS(SafetyScript(Scratch(), R"sh(
    printf 'a\t1\nb\t2\n' >lines
    seqfs load torn.seq lines --compress none; truncate -s -1 torn.seq
    seqfs load torn.seq lines; [[ $(seqfs text torn.seq --values | xargs) == '1 1 2' ]]
    seqfs load c.seq lines; ln c.seq copy.seq; seqfs load c.seq lines
    seqfs text copy.seq | cmp - lines; seqfs text c.seq | cmp - <(cat lines lines)
    mkdir made made.map; : >file; : >made/_SUCCESS
    for c in made made.map file; do seqfs load $c lines; seqfs text $c | cmp - lines; done
    test -f made.map/index
    for c in none none.seq none.map; do seqfs load $c /dev/null; seqfs check $c; seqfs load $c lines; seqfs text $c | cmp - lines; done
    mkdir notes; echo hello >notes/readme; exits 1 seqfs load notes lines; [[ $(ls -A notes) == readme ]]
    mkdir table; seqfs load table/day=1 lines; exits 1 seqfs load table lines; says table/day=1)sh"));
}

TEST_CASE("no command writes to one part of a folder that has a catalog") {
  REQUIRE_SUCCESS(SafetyScript(Scratch(), R"sh(
    put c f=1; printf 'a\t31\n' >lines
    exits 1 seqfs load c/part-00000 lines; says 'a part of the container'
    exits 1 seqfs pack c/part-00000/data lines; says 'a part of the container'
    seqfs check c; shows c f=1; test ! -e c/part-00000/_seqfs)sh"));
}

TEST_CASE("files as people save them load like clean ones") {
  REQUIRE_SUCCESS(SafetyScript(Scratch(), R"sh(
    seq 200000 | sed 's/.*/&\tcafé &/' >pairs; seqfs load pairs.seq pairs
    seqfs text pairs.seq --json --limit 99 >json; printf 'a\n\nb\n' >values
    crlf() { sed 's/$/\r/'; }
    bom() { printf '\xef\xbb\xbf'; cat; }
    unended() { head -c -1; }
    blank() { cat; echo; }
    windows() { blank | crlf | iconv -t UTF-16; }
    for style in pairs json values; do
      flag=--$style; [[ $style != pairs ]] || flag=
      for saved in crlf bom unended blank windows gzip; do
        rm -f c.seq; $saved <$style | seqfs load c.seq $flag; seqfs text c.seq $flag | cmp - $style
      done
    done
    (bom <pairs; bom <pairs) | seqfs load two.seq; seqfs text two.seq | cmp - <(cat pairs pairs)
    zip -q all.zip values; exits 1 seqfs load zip.seq all.zip --values; says 'a zip archive'
    exits 2 seqfs load slip.seq pairs --key-class org.apache.hadoop.io.IntWriteable
    tr '\n' '\r' <values >mac; exits 1 seqfs load mac.seq mac --values; says 'carriage return')sh"));
}

TEST_CASE("commit finishes a load that was cut off, though the container cannot take files") {
  REQUIRE_SUCCESS(SafetyScript(Scratch(), R"sh(
    printf '1\t1\n' >lines; seqfs load c lines --value-class Int
    for ((n = 1; ; n++)); do killed_at renameat $n seqfs load c lines; [[ ! -e c/_seqfs/intent ]] || break; done
    exits 4 seqfs check c
    seqfs commit c; seqfs check c; seqfs text c | cmp - <(cat lines lines))sh"));
}

TEST_CASE("a line that does not fit is named by its number, and nothing is stored") {
  ForEachShape(R"sh(
    seq 300000 | sed 's/.*/&\tv/' >good
    refused() {
      local before; before=$(find . -type f ! -name out ! -name err ! -name bad -exec cksum {} + | sort)
      exits 1 seqfs load $c bad "${@:2}"; says "$1"
      [[ $(find . -type f ! -name out ! -name err ! -name bad -exec cksum {} + | sort) == "$before" ]]
    }
    sed '299999s/.*/no tab/' good >bad; refused 'bad: line 299999: no tab'; test ! -e $c
    head -3 good | seqfs load $c --key-class Int
    refused 'line 299999'
    printf '1\tv\n\n2\tv\n' >bad; refused 'line 2: it is blank'
    for key in 2147483648 1.5 x ''; do printf '1\tv\n%s\tv\n' "$key" >bad; refused "line 2: '$key' does not fit"; done
    refused 'it maps' --key-class Long; refused 'bare values' --values
    json() { printf '{"key":1,"value":"v"}\n%s\n' "$2" >bad; refused "line 2: $1" --json; }
    json 'not valid JSON' '{"key":1,'; json 'it has no member "value"' '{"key":1}'
    json 'the member "more"' '{"key":1,"value":"v","more":2}'; json 'the value is a JSON number' '{"key":1,"value":2}'
    json '"value" and "value_hex" disagree' '{"key":1,"value":"edited","value_hex":"ff"}'
    json '"key_hex" is no IntWritable' '{"key_hex":"0001","value":"v"}'
    json 'its key_class' '{"key_class":"Text","key":"1","value":"v"}')sh");
}

TEST_CASE("a JSON object becomes a MapWritable that Hadoop reads") {
  if (!HasHadoop()) return;
  const Scratch scratch;
  WriteFile(scratch / "lines", R"({"value":{"a":1,"b":0.5,"c":{"d":"x"},"e":true,"f":null}})");
  REQUIRE_SUCCESS(Seqfs({"load", scratch / "c.seq", scratch / "lines", "--json", "--key-class",
                         "Null", "--value-class", "Map"}));
  CHECK(HadoopText({scratch / "c.seq"}) == "(null)\t{a=1, b=0.5, c={d=x}, e=true, f=(null)}\n");
}

TEST_CASE("a load that is killed at any step has stored all of its records or none") {
  ForEachShape(R"sh(
    seq 600 | sed "s/.*/&\t$(printf %0300d 0)/" >lines; mkdir base
    printf '0\t0\n' | seqfs load base/$c --compress none --key-class Int
    whole=0 none=0
    for call in renameat fdatasync unlinkat; do
      for ((n = 1; ; n++)); do
        rm -rf at; cp -a base at
        if traced -o /dev/null -e trace=$call -e inject=$call:signal=KILL:when=$n seqfs load at/$c lines --part-size 64k; then break; fi
        count=$(seqfs text at/$c | wc -l || true)
        case $count in 1) ((++none)) ;; 601) ((++whole)) ;; *) false ;; esac
        if [[ -e $(hidden at/$c)/intent ]]; then
          exits 4 seqfs text at/$c; says 'cut off'
          rm -rf again; cp -a at again; seqfs commit again/$c; seqfs check again/$c
        fi
        printf '9\t9\n' | seqfs load at/$c; seqfs check at/$c
        [[ $(seqfs text at/$c | wc -l) == $((count + 1)) ]]
      done 2>/dev/null
    done
    ((whole > 0 && none > 0)))sh");
}

TEST_SUITE_END();

}  // namespace seqfs::test
