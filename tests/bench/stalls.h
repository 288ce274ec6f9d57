#pragma once

// The cases of the work `stalls`. Each prints its rows, and throws if the mount fails.

#include <string>

#include "tests/bench/bench.h"

namespace seqfs::bench {

// A container that is written to while it folds and commits.
struct FoldCase {
  std::string title;
  std::string name;  // It decides the shape.
  std::string codec;
  uint64_t committed_size;  // What it holds beforehand, and the commit has to rewrite.
};

void BenchCallsDuringFoldAndCommit(const Settings& settings, const FoldCase& subject);
void BenchReadsDuringAppend(const Settings& settings);
void BenchReadsInTurns(const Settings& settings);
void BenchSmallChange(const Settings& settings);

void BenchOverwriting(const Settings& settings);
void BenchGrowingFile(const Settings& settings);
void BenchFullDisk(const Settings& settings);

// Prints a row with a figure, the figure of the same run that it is compared with, and their ratio.
void PrintFigure(const std::string& title, const std::string& unit, double figure,
                 const std::string& other_title, double other);
// Prints a row that has nothing to be compared with.
void PrintResult(const std::string& title, const std::string& result);

}  // namespace seqfs::bench
