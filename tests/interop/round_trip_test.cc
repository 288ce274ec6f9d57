#include "tests/support/library.h"
#include "tests/support/mount.h"

namespace seqfs::test {
namespace {

// Enough for several sync points, index entries, blocks, frames and chunks.
Files VariedFiles() {
  Random random(1);
  Files files{{"empty", ""},
              {"a.b", "sorts before a/"},
              {"a/b", "1"},
              {"caf\xc3\xa9 \xff", "2"},
              {"chunks", random.Noise(300'000)},
              {"streamed", random.Text(1'100'000)}};
  for (int i = 0; i < 300; ++i)
    files["d" + std::to_string(i % 7) + "/f" + std::to_string(i)] = random.Text(random.Below(1500));
  return files;
}

}  // namespace

TEST_SUITE_BEGIN("hadoop");

TEST_CASE("we read what Hadoop writes, in every mode, codec and shape") {
  if (!CanMount() || !HasHadoop()) return;
  const Files files = VariedFiles();
  for (const Encoding& encoding : AllEncodings()) {
    for (const HadoopFile& how : {HadoopFile{"sequence", encoding}, HadoopFile{"map", encoding},
                                  HadoopFile{"map", encoding, 3}}) {
      INFO(encoding.mode, " ", encoding.codec, " ", how.kind, " ", how.parts);
      const Scratch scratch;
      HadoopWrite(scratch / "c", how, RecordsOf(files));
      CHECK_SAME(FilesIn(scratch / "c", {.scan_cache = "", .index_threshold = 0}), files);
      CHECK_SAME(ReadThroughMount(scratch / "c"), files);
    }
  }
}

TEST_CASE("Hadoop reads what we write, in every mode, codec and shape") {
  if (!CanMount() || !HasHadoop()) return;
  const Files files = VariedFiles();
  for (const Encoding& encoding : AllEncodings()) {
    for (const std::string name : kShapeNames) {
      INFO(encoding.mode, " ", encoding.codec, " ", name);
      const Scratch scratch;
      Mount mount(scratch / name, encoding.CreateFlags());
      WriteFiles(mount.path(), files);
      CHECK(mount.Unmount() == "");
      CheckHadoopSees(scratch / name, files);
      CHECK_SAME(FilesIn(scratch / name), files);
      if (name != "one.seq") continue;
      CHECK_SAYS(HadoopHeader(scratch / name), ' ' + encoding.mode + ' ');
      CHECK_SAYS(HadoopHeader(scratch / name), encoding.codec + ' ');
    }
  }
}

TEST_CASE("blocks that outgrow the cache are read right, in any order") {
  if (!HasHadoop()) return;
  Random random(1);
  Records records;
  for (int i = 0; i < 1000; ++i) {
    records.emplace_back(AsText(std::to_string(i * 7919 % 1000)),
                         AsBytes(random.Text(random.Below(9000))));
  }
  const Scratch scratch;
  HadoopWrite(scratch / "c", {.encoding = {"BLOCK", "GzipCodec"}}, records);
  CHECK_SAME(FilesIn(scratch / "c", {.cache_size = kMiB}), FilesOf(records));
}

TEST_CASE("Hadoop reads a container that is empty, or has been emptied") {
  if (!HasHadoop()) return;
  for (const std::string name : kShapeNames) {
    const Scratch scratch;
    Store(scratch / name, {});
    CHECK(HadoopScan(scratch / name).empty());
    Store(scratch / name, {{"a", "1"}});
    Container container(scratch / name, Writing());
    container.Unlink(kRootNode, "a");
    container.Commit();
    CHECK(HadoopScan(scratch / name).empty());
    CHECK(FilesIn(scratch / name).empty());
  }
}

TEST_CASE("one directory and one file of 300,000 cost under 5% of the data") {
  if (!CanMount() || !HasHadoop()) return;
  Random random(1);
  Records records;
  for (int i = 0; i < 300'000; ++i) {
    records.emplace_back(AsText("dir" + std::to_string(i / 200) + "/file" + std::to_string(i)),
                         AsBytes(random.Text(200)));
  }
  for (const Encoding& encoding :
       {Encoding{"NONE", ""}, {"RECORD", "DefaultCodec"}, {"BLOCK", "SnappyCodec"}}) {
    const Scratch scratch;
    HadoopWrite(scratch / "map", {"map", encoding}, records);
    Mount mount(scratch / "map");
    CHECK(Shell(mount.path(), "ls -l dir777 | wc -l").out == "201\n");
    CHECK(AsBytes(ReadFile(mount / "dir777/file155432")) == records[155'432].second);
    // Everything that the daemon has read, its libraries and the index included.
    const double share = 100.0 * static_cast<double>(mount.Counter("io", "rchar")) /
                         static_cast<double>(ReadFile(scratch / "map/data").size());
    MESSAGE(encoding.mode, ": ", share, "%");
#ifndef __SANITIZE_THREAD__  // It does some reading of its own.
    CHECK(share < 5);
#endif
    mount.Unmount();
  }
}

TEST_SUITE_END();

}  // namespace seqfs::test
