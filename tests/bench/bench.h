#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tests/support/scratch.h"

namespace seqfs::bench {

struct Settings {
  std::vector<std::string> trees{"text", "real", "images", "flat"};
  std::vector<std::string> works;   // Empty for all.
  std::vector<std::string> only;    // Candidates; empty for all.
  std::vector<std::string> tables;  // Of `text` and `load`; empty for all.
  size_t files = 50'000;
  int runs = 5;
  bool one_core = false;
  bool cold = false;
  std::vector<size_t> scales{20'000, 2'000'000, 10'000'000};
  size_t remote_files = 1'000'000;
  bool quick = false;
  double soak_seconds = 600;
  uint64_t seed = 1;

  // A size of the works that are apart from the trees, as it is for this run.
  [[nodiscard]] uint64_t Scaled(uint64_t size) const { return quick ? size / 10 : size; }
  [[nodiscard]] bool Wants(const std::string& work) const;
};

struct Sample {
  double milliseconds = 0;
  double cpu_milliseconds = 0;  // Of the daemon or the command.
  double peak_mebibytes = 0;
};

struct Candidate {
  enum class Role { kSeqfs, kPeer, kLimit };

  std::string name;
  Role role;
  std::function<Sample()> run;
};

// Runs the candidates in turn, `runs` times over, and prints a table row of medians for each, with
// how many times faster seqfs is.
void Compare(const Settings& settings, const std::string& work,
             const std::vector<Candidate>& candidates);

double Milliseconds(const std::function<void()>& action);
// Runs a bash script in `folder`, and throws if it fails. Returns its output.
std::string Run(const std::string& folder, const std::string& script);
// Times a script that is one command.
Sample TimeCommand(const std::string& folder, const std::string& command);
bool IsInstalled(const std::string& program);
// Syncs, and if the run is to be cold empties the page cache.
void Settle(const Settings& settings);

// Text that compresses about as prose and source code do.
std::string MakeProse(size_t size);

// A generated or real tree in `scratch / "source"`.
struct SourceTree {
  SourceTree(const std::string& kind, size_t files);

  std::string name;
  test::Scratch scratch;
  std::vector<std::string> paths;  // Of the regular files, shuffled.
};

void BenchReading(const Settings& settings, const SourceTree& tree);
void BenchWriting(const Settings& settings, const SourceTree& tree);
void BenchCommands(const Settings& settings, const SourceTree& tree);
void BenchAgainstHadoop(const Settings& settings, const SourceTree& tree);
void BenchRecords(const Settings& settings);
void BenchScale(const Settings& settings);
void BenchRemote(const Settings& settings);
void BenchStalls(const Settings& settings);
void BenchSoak(const Settings& settings);

}  // namespace seqfs::bench
