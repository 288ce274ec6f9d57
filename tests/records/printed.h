#pragma once

#include <algorithm>

#include "tests/safety/safety_script.h"

namespace seqfs::test {

// The output of `seqfs text`, which has to succeed.
inline std::string Printed(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "text");
  const Outcome outcome = Seqfs(arguments);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  return outcome.out;
}

// Empty if the two are equal; else the line in which they first differ.
inline std::string FirstDifference(const std::string& found, const std::string& expected) {
  if (found == expected) return {};
  const size_t at = std::ranges::mismatch(found, expected).in1 - found.begin();
  const size_t start = at - std::min<size_t>(at, 100);
  return "at " + std::to_string(at) + ": " + found.substr(start, 200) +
         "\nnot: " + expected.substr(start, 200);
}

// IntWritable keys from `first` on, and Text values.
inline Records NumberedRows(int count, int first = 0) {
  Random random(first);
  Records rows;
  for (int i = first; i < first + count; ++i) {
    rows.emplace_back(AsInt(i), AsText("row " + std::to_string(random.Below(UINT64_MAX))));
  }
  return rows;
}

inline const HadoopFile kNumberedTable{.key_class = "IntWritable", .value_class = "Text"};

}  // namespace seqfs::test
