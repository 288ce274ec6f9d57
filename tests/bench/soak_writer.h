#pragma once

#include <functional>
#include <future>
#include <string>
#include <vector>

#include "tests/bench/probes.h"
#include "tests/bench/soak_files.h"
#include "tests/bench/workload.h"
#include "tests/support/scratch.h"

namespace seqfs::bench {

// Makes a seeded mix of changes to a mount, and the same changes to a plain directory. It commits
// as it goes, and does not wait for those commits. One thread at a time may call it, while any
// thread may use the public members.
class SoakWriter {
 public:
  // Commits come in cycles of two: one after little data, and one after enough for a fold.
  static constexpr uint64_t kCommitsPerCycle = 2;

  // Fills both folders with about `live_size` bytes, and commits.
  SoakWriter(std::string mount, std::string plain, uint64_t live_size, uint64_t seed);

  // Makes one change or read, and pauses as long as it takes to keep to a modest rate.
  void Step();
  // Returns when all changes are committed.
  void Finish();

  ChangeLedger ledger;
  std::atomic<uint64_t> epoch = 0;
  // In milliseconds.
  Peak slowest_call;
  Peak slowest_plain_call;
  Peak slowest_sync;
  Peak slowest_commit;

 private:
  struct LiveFile {
    std::string path;
    uint64_t size = 0;
  };

  void CreateFile();
  void Rewrite(LiveFile& file);
  void Patch(LiveFile& file);
  void Rename(LiveFile& file);
  void Remove(LiveFile& file);
  void Sync(const LiveFile& file);
  void Compare(const LiveFile& file);
  void StartCommit();

  void Write(LiveFile& file, int flags, uint64_t offset, uint64_t size);
  void Resize(LiveFile& file, uint64_t size);
  // Calls `action` with the mount and then with the plain directory, and notes how long each takes.
  void OnBoth(const std::function<void(const std::string& root)>& action);
  uint64_t RandomSize();

  const std::string mount_;
  const std::string plain_;
  const uint64_t most_live_size_;
  test::Random random_;
  std::vector<LiveFile> files_;
  size_t constant_files_ = 0;  // The first ones never change, so a reader must always get them.
  uint64_t live_size_ = 0;
  uint64_t serial_ = 0;  // For ids, names and versions.
  uint64_t written_since_commit_ = 0;
  std::future<void> commit_;
};

}  // namespace seqfs::bench
