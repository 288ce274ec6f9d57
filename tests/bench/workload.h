#pragma once

// File operations that throw on failure, for the works that put a load on a mount.

#include <chrono>
#include <string>
#include <string_view>

#include "container/base/bytes.h"
#include "container/base/descriptor.h"

namespace seqfs::bench {

constexpr uint64_t kMB = 1'000'000;

// The path and the descriptor of an open file. Errors carry the errno of the call that failed.
class OpenFile {
 public:
  OpenFile(std::string path, int flags);

  void WriteAt(uint64_t offset, std::string_view bytes) const;
  // Shorter than `size` only at the end of the file.
  [[nodiscard]] std::string ReadAt(uint64_t offset, size_t size) const;
  void Sync() const;
  // Makes the next read go past the kernel's page cache.
  void DropFromPageCache() const;

 private:
  std::string path_;
  Descriptor descriptor_;
};

// Gives any amount of data at the speed of memory, as slices of a pool that is larger than the
// window of any codec.
class DataPool {
 public:
  static constexpr size_t kLargestSlice = kMiB;

  static DataPool OfProse();
  static DataPool OfNoise();

  std::string_view Next(size_t size);
  // Creates or replaces a file.
  void WriteFile(const std::string& path, uint64_t size);
  // Makes `folder` if it is missing, and creates or replaces the files 0, 1, 2 and so on in it.
  void WriteFiles(const std::string& folder, uint64_t total_size, uint64_t file_size = kMB);

 private:
  explicit DataPool(std::string pool) : pool_(std::move(pool)) {}

  std::string pool_;
  size_t position_ = 0;
};

// Runs `seqfs COMMAND PATH`, and throws if it fails.
void RunSeqfs(const std::string& command, const std::string& path);

// Seconds since it was made.
class Stopwatch {
 public:
  [[nodiscard]] double Seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace seqfs::bench
