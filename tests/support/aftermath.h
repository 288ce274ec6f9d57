#pragma once

// Runs each command on a container that has been meddled with, and judges what it does.

#include <optional>
#include <set>
#include <string>

#include "tests/support/operations.h"

namespace seqfs::test {

// Every state that a container has really had.
class History {
 public:
  void Add(const State& state);
  // Names are left out: without the hidden folder, those of repeated keys are made up anew.
  [[nodiscard]] bool HasContents(const Files& files) const;

 private:
  std::set<std::multiset<std::string>> contents_;
};

struct Aftermath {
  std::string folder;  // Holds the container, and its hidden folder.
  std::string name;
  // If it is set, this very state has to be shown, and without a fault.
  std::optional<State> exact{};
  bool may_lack_files = false;  // A copy was interrupted, and has no manifest to tell by.
  bool is_thorough = false;     // Also runs the program itself, and Hadoop.
};

// Empty if all is well: committed bytes that were there are still there, and what is shown is one
// real state, or else the command fails and says why. Works on copies of the folder.
std::string FaultOf(const Aftermath& aftermath, const History& history);

}  // namespace seqfs::test
