// Each class is printed as Hadoop prints it, and comes back through JSON.

#include <filesystem>

#include "container/records/object_printer.h"
#include "tests/records/printed.h"

namespace seqfs::test {
namespace {

const Scratch& ClassSamples() {
  static const Scratch folder;
  if (!std::filesystem::exists(folder / "other")) HadoopWriteSamples(folder.path());
  return folder;
}

std::vector<std::string> SamplesIn(const std::string& folder) {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(ClassSamples() / folder)) {
    if (!entry.path().filename().string().starts_with('.')) paths.push_back(entry.path());
  }
  return paths;
}

}  // namespace

TEST_SUITE_BEGIN("classes");

TEST_CASE("every class that Hadoop can print is printed byte for byte alike") {
  if (!HasHadoop()) return;
  REQUIRE(SamplesIn("printable").size() == 19);
  for (const std::string& path : SamplesIn("printable")) {
    INFO(path);
    CHECK(FirstDifference(Printed({path}), HadoopText({path})) == "");
  }
}

TEST_CASE("the classes that Hadoop prints as an address, or not at all, are decoded") {
  if (!HasHadoop()) return;
  const std::string other = ClassSamples() / "other/";
  CHECK(Printed({other + "SortedMap"}) == "0\t{a=(null), b=2.0}\n");
  CHECK(Printed({other + "Primitives"}) == "[1.5, -0.0]\tOW[class=class [I,value=[1, -2]]\n");
  CHECK(Printed({other + "TwoD", "--value-class", "TwoDArray:Int"}) == "0\t[[1, 2], []]\n");
  CHECK(Printed({other + "TextArray", "--value-class", "ArrayWritable:Text"}) ==
        HadoopText({other + "TextArray"}));
  CHECK(Printed({other + "Holder", "--class", "Samples$TextArray=ArrayWritable:Text"}) ==
        HadoopText({other + "Holder"}));

  const Outcome unknown = Seqfs({"text", other + "TextArray"});
  CHECK(unknown.status == 0);
  CHECK(unknown.out == "0\t00 00 00 02 01 61 01 62\n");
  CHECK_SAYS(unknown.err, "Samples$TextArray are printed as hex");
  CHECK_SAYS(Seqfs({"text", other + "Holder"}).err, "hold a Samples$TextArray");
  CHECK(Seqfs({"text", other + "TextArray", "--value-class", "Long"}).out == "0\t8613069154\n");
  CHECK(Seqfs({"text", other + "TextArray", "--value-class", "Int"}).status == 1);
  CHECK_SAYS(Seqfs({"text", other + "TextArray", "--key-class", "Short"}).err, "a key of 4 bytes");
  CHECK(Seqfs({"text", other + "TextArray", "--value-class", "ArrayWritable"}).status == 2);
}

TEST_CASE("JSON has real numbers, maps and arrays") {
  if (!HasHadoop()) return;
  const std::string other = ClassSamples() / "other/";
  CHECK_SAYS(Printed({other + "SortedMap", "--json"}),
             R"("key":0,"value":{"a":null,"b":2.0},"value_hex":")");
  CHECK_SAYS(Printed({other + "Primitives", "--json"}), R"("key":[1.5,-0.0],)");
  CHECK_SAYS(Printed({other + "TextArray", "--json", "--value-class", "Array:Text"}),
             R"("value":["a","b"],)");
}

TEST_CASE("text --json and load --json give the same records, whatever their class") {
  if (!HasHadoop()) return;
  std::vector<std::string> paths = SamplesIn("printable");
  paths.append_range(SamplesIn("other"));
  for (const std::string& path : paths) {
    INFO(path);
    const Scratch scratch;
    REQUIRE_SUCCESS(Shell(scratch.path(), "seqfs text --json " + path +
                                              " | seqfs load --json copy.seq --compress record"));
    CHECK(StoredRecords(scratch / "copy.seq") == StoredRecords(path));
    if (path.contains("/printable/"))
      CHECK(FirstDifference(HadoopText({scratch / "copy.seq"}), HadoopText({path})) == "");
  }
}

TEST_CASE("what is printed of numbers and bytes loads back as it was") {
  if (!HasHadoop()) return;
  for (const std::string name : {"Bytes", "Null", "Byte", "Short", "Int", "Long", "VInt", "VLong",
                                 "Boolean", "Float", "Double"}) {
    INFO(name);
    const Scratch scratch;
    const std::string path = ClassSamples() / ("printable/" + name);
    WriteFile(scratch / "lines", HadoopText({path}));
    REQUIRE_SUCCESS(Seqfs({"load", scratch / "c.seq", scratch / "lines", "--key-class", name,
                           "--value-class", name}));
    CHECK(FirstDifference(HadoopText({scratch / "c.seq"}), ReadFile(scratch / "lines")) == "");
  }
}

TEST_CASE("objects nest up to the limit, and deeper ones are printed as hex") {
  for (const int depth : {kMaxObjectDepth, kMaxObjectDepth + 1, 100'000}) {
    std::string value;
    for (int i = 0; i < depth; ++i)
      value += '\0' + AsInt(1) + (i + 1 < depth ? "\x89\x87" : "\x89\x89");
    const Scratch scratch;
    WriteFile(scratch / "c.seq",
              HandMade({{AsInt(1), value}}, 9, "IntWritable", "MapWritable").bytes);
    CHECK(Printed({scratch / "c.seq"})
              .starts_with(depth == kMaxObjectDepth ? "1\t{(null)={" : "1\t00 00"));
  }
}

TEST_SUITE_END();

}  // namespace seqfs::test
