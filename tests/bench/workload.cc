#include "tests/bench/workload.h"

#include <fcntl.h>

#include <filesystem>

#include "container/base/fail.h"
#include "tests/bench/bench.h"
#include "tests/support/process.h"

namespace seqfs::bench {
namespace {

constexpr size_t kPoolSize = 16 * kMiB;

}  // namespace

OpenFile::OpenFile(std::string path, int flags)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, 0644)) {
  if (!descriptor_) FailSystem(path_, "open");
}

void OpenFile::WriteAt(uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t put =
        pwrite(descriptor_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (put < 0) FailSystem(path_, "write");
    bytes.remove_prefix(put);
    offset += put;
  }
}

std::string OpenFile::ReadAt(uint64_t offset, size_t size) const {
  std::string bytes(size, '\0');
  size_t done = 0;
  while (done < size) {
    const ssize_t got =
        pread(descriptor_.get(), &bytes[done], size - done, static_cast<off_t>(offset + done));
    if (got < 0) FailSystem(path_, "read");
    if (got == 0) break;
    done += got;
  }
  bytes.resize(done);
  return bytes;
}

void OpenFile::Sync() const {
  if (fsync(descriptor_.get()) != 0) FailSystem(path_, "sync");
}

void OpenFile::DropFromPageCache() const {
  const int error = posix_fadvise(descriptor_.get(), 0, 0, POSIX_FADV_DONTNEED);
  if (error != 0) FailSystem(path_, "drop the cached pages of", error);
}

DataPool DataPool::OfProse() { return DataPool(MakeProse(kPoolSize)); }

DataPool DataPool::OfNoise() { return DataPool(test::Random(1).Noise(kPoolSize)); }

std::string_view DataPool::Next(size_t size) {
  if (position_ + size > pool_.size()) position_ = 0;
  return std::string_view(pool_).substr(std::exchange(position_, position_ + size), size);
}

void DataPool::WriteFile(const std::string& path, uint64_t size) {
  const OpenFile file(path, O_WRONLY | O_CREAT | O_TRUNC);
  for (uint64_t done = 0; done < size; done += kLargestSlice) {
    file.WriteAt(done, Next(std::min<uint64_t>(kLargestSlice, size - done)));
  }
}

void DataPool::WriteFiles(const std::string& folder, uint64_t total_size, uint64_t file_size) {
  std::filesystem::create_directory(folder);
  for (uint64_t i = 0; i < total_size / file_size; ++i) {
    WriteFile(fmt::format("{}/{}", folder, i), file_size);
  }
}

void RunSeqfs(const std::string& command, const std::string& path) {
  const test::Outcome outcome = test::Seqfs({command, path});
  if (outcome.status != 0) Fail(EIO, "'seqfs {}' has failed: {}", command, outcome.err);
}

}  // namespace seqfs::bench
