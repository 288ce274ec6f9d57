// `text` and `load` beside Hadoop, each as a whole process.

#include <filesystem>

#include "container/base/fail.h"
#include "tests/bench/bench.h"

namespace seqfs::bench {
namespace {

struct TableKind {
  std::string mode;
  std::string codec;  // As seqfs calls it.
  std::string codec_class;
};

// Hadoop's jars cannot decode zstd, and their stand-in takes minutes for it record by record.
std::vector<TableKind> TableKinds() {
  std::vector<TableKind> kinds{{"NONE", "", "DefaultCodec"}};
  for (const char* mode : {"BLOCK", "RECORD"}) {
    for (const auto& [codec, codec_class] : {std::pair{"snappy", "SnappyCodec"},
                                             {"lz4", "Lz4Codec"},
                                             {"zlib", "DefaultCodec"},
                                             {"gzip", "GzipCodec"}}) {
      kinds.push_back({mode, codec, codec_class});
    }
  }
  kinds.push_back({"BLOCK", "zstd", "ZStandardCodec"});
  return kinds;
}

// As in a log of visits: a key, and a time, a user, a page and a number.
std::string MakeRows(size_t count) {
  test::Random random(1);
  std::string rows;
  for (size_t i = 0; i < count; ++i) {
    fmt::format_to(std::back_inserter(rows), "row{}\t{},user{},/page/{},{}\n", i,
                   1'700'000'000 + i / 50, random.Below(100'000), random.Below(2000),
                   random.Below(500));
  }
  return rows;
}

void BenchFirstRows(const Settings& settings, const std::string& folder) {
  Run(folder, fmt::format(R"sh(
    head -10 rows | seqfs load tiny.seq --compress none
    for ((i = 0; i * $(stat -c %s rows) < {}; i++)); do cat rows; done | seqfs load huge.seq --compress none)sh",
                          settings.Scaled(10'000'000'000)));
  const auto first_ten = [&](const std::string& name) {
    return [&, name] {
      const Sample sample = TimeCommand(folder, "seqfs text --limit 10 " + name + " >out");
      Run(folder, "head -10 rows | cmp - out");
      return sample;
    };
  };
  Compare(settings,
          fmt::format("the first ten rows of {:.1f} GB",
                      static_cast<double>(std::filesystem::file_size(folder + "/huge.seq")) / 1e9),
          {{"seqfs", Candidate::Role::kSeqfs, first_ten("huge.seq")},
           {"of ten rows", Candidate::Role::kLimit, first_ten("tiny.seq")}});
}

}  // namespace

void BenchRecords(const Settings& settings) {
  const test::Scratch scratch;
  const std::string& folder = scratch.path();
  test::WriteFile(scratch / "rows", MakeRows(settings.Scaled(3'000'000)));
  test::WriteFile(scratch / "settings/core-site.xml", "<configuration/>");
  const std::string java =
      "java --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow -cp "
      "settings:$SEQFS_JUDGE_CLASSPATH ";
  for (const TableKind& kind : TableKinds()) {
    const std::string name = kind.codec.empty() ? kind.mode : kind.mode + '-' + kind.codec;
    if (!settings.tables.empty() && !std::ranges::contains(settings.tables, name)) continue;
    const std::string write =
        fmt::format("{}WriteRows rows java.seq {} org.apache.hadoop.io.compress.{}", java,
                    kind.mode, kind.codec_class);
    const std::string load = fmt::format("seqfs load own.seq rows --compress {}{}", kind.mode,
                                         kind.codec.empty() ? "" : " --codec " + kind.codec);
    const auto writing = [&](const std::string& command, const std::string& file) {
      return [&, command, file] {
        Run(folder, "rm -f " + file);
        Settle(settings);
        const Sample sample = TimeCommand(folder, command);
        Run(folder, "seqfs text " + file + " | cmp - rows");
        return sample;
      };
    };
    if (settings.Wants("load")) {
      Compare(settings, "load " + name,
              {{"seqfs", Candidate::Role::kSeqfs, writing(load, "own.seq")},
               {"SequenceFile.Writer", Candidate::Role::kPeer, writing(write, "java.seq")}});
    } else {
      Run(folder, write);
    }
    if (!settings.Wants("text")) continue;
    // The output is checked apart from the timing, which has nothing but the command in it.
    const auto printing = [&](const std::string& command) {
      Run(folder, command + " java.seq | cmp - rows");
      return [&, command] { return TimeCommand(folder, command + " java.seq >/dev/null"); };
    };
    Compare(settings, "text " + name,
            {{"seqfs", Candidate::Role::kSeqfs, printing("seqfs text")},
             {"FsShell", Candidate::Role::kPeer,
              printing(java + "org.apache.hadoop.fs.FsShell -text")}});
  }
  if (settings.Wants("first-rows")) BenchFirstRows(settings, folder);
}

}  // namespace seqfs::bench
