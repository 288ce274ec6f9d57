#pragma once

#include <atomic>
#include <string>
#include <thread>
#include <vector>

#include "container/base/observer.h"

namespace seqfs {

// Counts the bytes read from the sources. If there is a terminal to show the time left on, another
// thread finds their total meanwhile.
class PackProgress {
 public:
  explicit PackProgress(const std::vector<std::string>& sources);

  // Throws if the program has been interrupted.
  void Advance(uint64_t bytes);

 private:
  Progress progress_{"packing", kUnknownTotal};
  std::atomic<uint64_t> total_ = kUnknownTotal;
  std::jthread measuring_;
};

}  // namespace seqfs
