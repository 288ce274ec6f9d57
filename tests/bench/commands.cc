// Work without a mount: the commands, and the library beside Hadoop's.

#include <filesystem>

#include "container/base/fail.h"
#include "tests/bench/bench.h"
#include "tests/support/library.h"

namespace seqfs::bench {

using Role = Candidate::Role;

void BenchCommands(const Settings& settings, const SourceTree& tree) {
  if (!settings.Wants("pack") && !settings.Wants("extract")) return;
  const std::string& folder = tree.scratch.path();
  const auto timed = [&](const std::string& before, const std::string& command,
                         const std::string& after = "") {
    return [&, before, command, after] {
      Run(folder, before);
      Settle(settings);
      const Sample sample = TimeCommand(folder, command);
      Run(folder, after);
      return sample;
    };
  };
  const auto pack = timed("rm -rf packed", "seqfs pack packed source");
  const auto squash = timed(
      "rm -f packed.sqsh",
      "sh -c 'mksquashfs source packed.sqsh -comp lz4 -quiet -no-progress && sync packed.sqsh'");
  pack();
  squash();
  if (settings.Wants("pack")) {
    Compare(settings, tree.name + " pack",
            {{"seqfs", Role::kSeqfs, pack}, {"mksquashfs", Role::kPeer, squash}});
    const auto size = [&](const std::string& name) {
      return std::stod(Run(folder, "du -sb " + name));
    };
    fmt::print("| {} pack: {:.1f} MB, {:.2f} times the size of squashfs's | | | | | |\n", tree.name,
               size("packed") / 1e6, size("packed") / size("packed.sqsh"));
  }
  if (settings.Wants("extract")) {
    Compare(settings, tree.name + " extract",
            {{"seqfs", Role::kSeqfs,
              timed("rm -rf out", "seqfs extract packed out", "diff -r source out")},
             {"unsquashfs", Role::kPeer,
              timed("rm -rf out", "unsquashfs -q -n -d out packed.sqsh", "diff -r source out")}});
  }
}

void BenchAgainstHadoop(const Settings& settings, const SourceTree& tree) {
  if (!settings.Wants("get") && !settings.Wants("scan")) return;
  const test::Files files = test::ReadFiles(tree.scratch / "source");
  const auto expect = [](uint64_t found, uint64_t wanted) {
    if (found != wanted) Fail(EIO, "read {} where {} was expected", found, wanted);
  };
  if (settings.Wants("get")) {
    const std::string path = tree.scratch / "get.map";
    test::Store(path, files);
    std::vector<std::string> keys;
    uint64_t size = 0;
    for (size_t i = 0; i <= tree.paths.size() / 5; ++i) {
      keys.push_back(test::AsText(tree.paths[i]));
      size += files.at(tree.paths[i]).size();
    }
    const auto ours = [&] {
      Container container(path);
      uint64_t read = 0;
      const double time = Milliseconds([&] {
        for (size_t i = 0; i < keys.size(); ++i)
          read += test::ContentOf(container, FindPath(container, tree.paths[i]).value()).size();
      });
      expect(read, size);
      return Sample{time};
    };
    const auto hadoop = [&] {
      const test::Timed timed = test::HadoopTime("time-get", path, keys);
      expect(timed.count, size);
      return Sample{timed.milliseconds};
    };
    Compare(settings, fmt::format("{} get, {} keys", tree.name, keys.size()),
            {{"seqfs", Role::kSeqfs, ours}, {"Hadoop", Role::kPeer, hadoop}});
  }
  if (!settings.Wants("scan")) return;
  for (const auto& encoding :
       {test::Encoding{"RECORD", "DefaultCodec"}, {"BLOCK", "SnappyCodec"}}) {
    const std::string path = tree.scratch / ("scan-" + encoding.mode);
    test::HadoopWrite(path, {.encoding = encoding}, test::RecordsOf(files));
    const auto ours = [&] {
      Settle(settings);
      return Sample{Milliseconds(
          [&] { expect(Container(path, {.scan_cache = ""}).GetUsage().records, files.size()); })};
    };
    const auto hadoop = [&] {
      Settle(settings);
      const test::Timed timed = test::HadoopTime("time-scan", path, {});
      expect(timed.count, files.size());
      return Sample{timed.milliseconds};
    };
    Compare(settings, fmt::format("{} scan, {} {}", tree.name, encoding.mode, encoding.codec),
            {{"seqfs", Role::kSeqfs, ours}, {"Hadoop", Role::kPeer, hadoop}});
  }
}

}  // namespace seqfs::bench
