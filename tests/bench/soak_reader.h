#pragma once

#include <string>

#include "tests/bench/probes.h"
#include "tests/bench/soak_files.h"

namespace seqfs::bench {

// Reads the read-only mount of the work `soak`, a directory at a time. One thread at a time may
// call it, while any thread may use the public members.
class SoakReader {
 public:
  // The ledger outlives the reader.
  SoakReader(std::string mount, const ChangeLedger& ledger)
      : mount_(std::move(mount)), ledger_(ledger) {}

  // Throws for wrong bytes, and for any error but ENOENT or ESTALE on a file that has changed.
  void ReadNextDirectory();

  std::atomic<uint64_t> epoch = 0;  // The newest that the mount has shown.
  std::atomic<uint64_t> files_read = 0;
  Peak slowest_call;  // In milliseconds.

 private:
  std::vector<std::string> List(const std::string& directory);
  void ReadAndCheck(const std::string& path);

  const std::string mount_;
  const ChangeLedger& ledger_;
  uint64_t next_directory_ = 0;
};

}  // namespace seqfs::bench
