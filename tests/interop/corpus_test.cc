#include <absl/strings/str_split.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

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
