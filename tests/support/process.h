#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "container/base/descriptor.h"

namespace seqfs::test {

struct Outcome {
  int status = 0;  // 128 plus the signal, if one ended it.
  std::string out;
  std::string err;
};

// A child with pipes to its stdin and stdout. It is killed if it still runs at the end.
class Process {
 public:
  explicit Process(const std::vector<std::string>& arguments);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t id() const { return id_; }
  void Send(std::string_view bytes);
  // Shorter only if the child has closed its output.
  std::string Receive(size_t size);
  void Signal(int signal) const;
  Outcome Wait();

 private:
  pid_t id_ = 0;
  Descriptor to_child_;
  Descriptor from_child_;
  Descriptor errors_;
};

// The path of the seqfs that Seqfs, Shell and Mount run: the one that was built with the tests,
// unless it is set to another file of that name before any of them is used.
std::string& Program();

Outcome Seqfs(std::vector<std::string> arguments);

// Runs a bash script in `folder`, stopping at the first failure, with `seqfs` on its PATH.
Outcome Shell(const std::string& folder, const std::string& script);

}  // namespace seqfs::test

#define REQUIRE_SUCCESS(call)                                                \
  do {                                                                       \
    const ::seqfs::test::Outcome& outcome_ = (call);                         \
    REQUIRE_MESSAGE(outcome_.status == 0, outcome_.out, "\n", outcome_.err); \
  } while (false)
