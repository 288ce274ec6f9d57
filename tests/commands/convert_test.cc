#include <algorithm>

#include "tests/commands/toolbox_script.h"
#include "tests/support/library.h"

namespace seqfs::test {

TEST_SUITE_BEGIN("convert");

TEST_CASE("convert keeps attributes and links, and the settings that are not given") {
  const Scratch scratch;
  REQUIRE_SUCCESS(ToolboxScript(scratch, R"sh(
    make_tree tree
    seqfs pack a.seq tree --compress block --codec zlib
    seqfs convert a.seq b.map
    seqfs convert b.map/index c --compress none --part-size 64k
    seqfs convert c d.seq --codec Snappy
    for name in b.map c d.seq; do
      seqfs check $name; seqfs extract $name $name.out; same_trees tree $name.out
    done
    settings() { seqfs info "$1" | awk '/^(compression|codec|parts):/ { print $2 }' | xargs; }
    [[ $(settings b.map) == 'block zlib 1' && $(settings c) == 'none 2' ]]
    [[ $(settings d.seq) == 'record snappy 1' ]]
    echo more >more; seqfs pack c more; seqfs check c
    exits 1 seqfs convert a.seq b.map; says 'already exists'
    exits 1 seqfs convert c c/inner; says inside)sh"));
}

TEST_CASE("convert sorts a SequenceFile into a MapFile that Hadoop searches") {
  if (!HasHadoop()) return;
  Random random(7);
  Records records;
  for (int i = 0; i < 3000; ++i) {
    records.emplace_back(AsInt(i * 7919 % 2000 - 1000), AsInt(static_cast<int>(random.Below(999))));
  }
  Records sorted = records;
  const auto number = [](const auto& record) {
    return static_cast<int32_t>(LoadU32(record.first.data()));
  };
  std::stable_sort(sorted.begin(), sorted.end(),
                   [&](const auto& a, const auto& b) { return number(a) < number(b); });
  for (const Encoding& encoding : {Encoding{"NONE", ""}, Encoding{"BLOCK", "DefaultCodec"}}) {
    const Scratch scratch;
    HadoopWrite(scratch / "in",
                {.encoding = encoding, .key_class = "IntWritable", .value_class = "IntWritable"},
                records);
    REQUIRE_SUCCESS(Seqfs({"convert", scratch / "in", scratch / "out.map"}));
    REQUIRE_SUCCESS(Seqfs({"check", scratch / "out.map"}));
    CHECK((HadoopScan(scratch / "out.map") == sorted));
    const auto found = HadoopGet(scratch / "out.map", {AsInt(-1000), AsInt(999), AsInt(1000)});
    CHECK((found[0] && found[1] && !found[2]));
  }
}

TEST_CASE("convert keeps the records of unknown classes, in their order") {
  const Scratch scratch;
  const Records records{{"z\xff", "first"}, {"a", ""}, {"a", std::string("\0\1", 2)}};
  const HandMade source(records, 100, "Unknown", "Unheard");
  WriteFile(scratch / "in", source.bytes);
  REQUIRE_SUCCESS(ToolboxScript(scratch, R"sh(
    seqfs convert in zipped --compress block --codec gzip
    seqfs convert zipped back.seq --compress none
    seqfs check back.seq
    exits 1 seqfs convert in no.map; says 'is not known')sh"));
  CHECK(ReadFile(scratch / "back.seq").ends_with(source.bytes.substr(source.spans[0].offset)));
}

TEST_SUITE_END();

}  // namespace seqfs::test
