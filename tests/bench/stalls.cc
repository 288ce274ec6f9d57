#include "tests/bench/stalls.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_replace.h>
#include <unistd.h>

#include "container/base/fail.h"
#include "tests/bench/workload.h"

namespace seqfs::bench {

void PrintFigure(const std::string& title, const std::string& unit, double figure,
                 const std::string& other_title, double other) {
  fmt::print("| {0} | {1:.2f} {2} | {3}: {4:.2f} {2} | {5:.2f} |\n", title, figure, unit,
             other_title, other, figure / other);
  std::fflush(stdout);
}

void PrintResult(const std::string& title, const std::string& result) {
  fmt::print("| {} | {} | | |\n", title, absl::StrReplaceAll(result, {{"\n", " "}}));
  std::fflush(stdout);
}

void BenchStalls(const Settings& settings) {
  using Case = std::pair<std::string, std::function<void(const Settings&)>>;
  const auto folding = [](const FoldCase& subject) {
    return [=](const Settings& chosen) { BenchCallsDuringFoldAndCommit(chosen, subject); };
  };
  const std::vector<Case> cases{
      {"snappy", folding({"Snappy folder", "folder", "snappy", 200 * kMB})},
      {"bzip2", folding({"bzip2 folder", "folder", "bzip2", 50 * kMB})},
      {"map", folding({".map", "one.map", "snappy", 500 * kMB})},
      {"seq", folding({".seq", "one.seq", "snappy", 2000 * kMB})},
      {"append", BenchReadsDuringAppend},
      {"overwrite", BenchOverwriting},
      {"growing", BenchGrowingFile},
      {"full", BenchFullDisk},
      {"turns", BenchReadsInTurns},
      {"change", BenchSmallChange}};
  for (const std::string& name : settings.only) {
    if (absl::c_none_of(cases, [&](const Case& known) { return known.first == name; })) {
      Fail(EINVAL, "stalls has no case called {}", name);
    }
  }

  fmt::print("| Case | seqfs | Compared with | Ratio |\n|---|---|---|---|\n");
  int failures = 0;
  for (const auto& [name, run] : cases) {
    if (!settings.only.empty() && !absl::c_linear_search(settings.only, name)) continue;
    sync();
    try {
      run(settings);
    } catch (const std::exception& failure) {
      PrintResult(name, fmt::format("failed: {}", failure.what()));
      ++failures;
    }
  }
  if (failures > 0) Fail(EIO, "{} of the cases failed", failures);
}

}  // namespace seqfs::bench
