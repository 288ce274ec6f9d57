#include <absl/strings/str_split.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "tests/support/library.h"
#include "tests/support/mount.h"

namespace seqfs::test {
namespace {

struct Sample {
  std::string path;
  std::string records;
  std::string digest;
};

// Empty, after saying so, if there is no corpus.
std::vector<Sample> CorpusSamples() {
  const char* chosen = std::getenv("SEQFS_CORPUS");
  const std::string corpus = chosen != nullptr ? chosen : SEQFS_SOURCE "/../shared/corpus";
  std::ifstream manifest(corpus + "/MANIFEST.tsv");
  std::vector<Sample> samples;
  std::string line;
  for (std::getline(manifest, line); std::getline(manifest, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, '\t');
    samples.push_back({corpus + '/' + fields.at(0), fields.at(9), fields.at(11)});
  }
  Needs(!samples.empty(), "the corpus, in " + corpus + " or where SEQFS_CORPUS says");
  return samples;
}

}  // namespace

TEST_CASE("every sample mounts, and looking changes nothing in or beside it" *
          doctest::test_suite("corpus")) {
  if (!CanMount()) return;
  for (const Sample& sample : CorpusSamples()) {
    INFO(sample.path);
    const std::string folder = std::filesystem::path(sample.path).parent_path();
    const std::string listing = "find . -printf '%p %s %T@ %C@\\n' | sort";
    const std::string before = Shell(folder, listing).out;
    ReadThroughMount(sample.path);
    CHECK(Shell(folder, listing).out == before);
  }
}

TEST_CASE("every sample's records are printed as Hadoop prints them, and load back through JSON" *
          doctest::test_suite("corpus")) {
  if (!HasHadoop()) return;
  size_t judged = 0;
  for (const Sample& sample : CorpusSamples()) {
    INFO(sample.path);
    const Records records = StoredRecords(sample.path);
    CHECK(std::to_string(records.size()) == sample.records);
    const Scratch scratch;
    REQUIRE_SUCCESS(Shell(scratch.path(),
                          "seqfs text --json " + sample.path + " | seqfs load --json copy.seq"));
    CHECK(StoredRecords(scratch / "copy.seq") == records);

    const Outcome printed = Seqfs({"text", sample.path});
    CHECK(printed.status == 0);
    if (printed.err.contains("printed as hex")) continue;  // Hadoop lacks that class too.
    const std::vector<std::string> files = absl::StrSplit(
        Shell("/", "find " + sample.path +
                       " -type f ! -name '[._]*' ! -name index ! -name metadata | LC_ALL=C sort")
            .out,
        '\n', absl::SkipEmpty());
    CHECK(printed.out == HadoopText(files));
    ++judged;
  }
  CHECK((judged >= 15 || CorpusSamples().empty()));
}

// This judges the corpus as much as seqfs: it fails on a copy whose files are not the ones that its
// manifest describes.
TEST_CASE("every sample gives its record count and digest" * doctest::test_suite("manifest")) {
  if (!CanMount()) return;
  for (const Sample& sample : CorpusSamples()) {
    INFO(sample.path);
    Mount mount(sample.path, {"-o", "ro"});
    CHECK(Shell(mount.path(), "find . -type f -printf . | wc -c").out == sample.records + '\n');
    const std::string digest =
        Shell(mount.path(),
              "find . -type f -print0 | xargs -0r sha256sum -z | cut -zc 1-64 |"
              "tr '\\0' '\\n' | LC_ALL=C sort | sha256sum")
            .out.substr(0, 64);
    if (sample.digest != "-") CHECK(digest == sample.digest);
    mount.Unmount();
  }
}

}  // namespace seqfs::test
