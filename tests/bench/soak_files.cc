#include "tests/bench/soak_files.h"

#include <array>
#include <cstring>

#include "container/base/fail.h"
#include "container/base/path.h"

namespace seqfs::bench {
namespace {

// A block starts with its file's id, its version and its offset, and noise follows from those. The
// second half repeats the first, so that the codec has something to do.
using BlockWords = std::array<uint64_t, kSoakBlock / sizeof(uint64_t)>;
constexpr size_t kVersionWord = 1;

BlockWords MakeBlock(uint64_t file_id, uint64_t version, uint64_t offset) {
  constexpr uint64_t kMultiplier = 6364136223846793005;
  BlockWords words{file_id, version, offset};
  uint64_t state = (file_id * kMultiplier + version) * kMultiplier + offset;
  const size_t half = words.size() / 2;
  for (size_t i = 3; i < half; ++i) words[i] = state = (state ^ (state >> 29)) * kMultiplier + 1;
  for (size_t i = 0; i < half; ++i) words[half + i] = words[i];
  return words;
}

}  // namespace

std::string SoakPath(uint64_t directory, uint64_t file_id, uint64_t serial) {
  return fmt::format("d{}/{}-{}", directory, file_id, serial);
}

uint64_t SoakFileId(std::string_view path) { return std::stoull(std::string(NameOf(path))); }

std::string SoakContent(uint64_t file_id, uint64_t version, uint64_t offset, uint64_t size) {
  std::string content(size, '\0');
  for (uint64_t done = 0; done < size; done += kSoakBlock) {
    std::memcpy(&content[done], MakeBlock(file_id, version, offset + done).data(), kSoakBlock);
  }
  return content;
}

void CheckSoakContent(const std::string& path, std::string_view content) {
  if (content.size() % kSoakBlock != 0)
    Fail(EIO, "{}: it never had {} bytes", path, content.size());
  const uint64_t file_id = SoakFileId(path);
  uint64_t first_version = 0;
  for (uint64_t offset = 0; offset < content.size(); offset += kSoakBlock) {
    BlockWords found{};
    std::memcpy(found.data(), &content[offset], kSoakBlock);
    const uint64_t version = found[kVersionWord];
    if (found != MakeBlock(file_id, version, offset)) {
      Fail(EIO, "{}: wrong bytes at offset {}", path, offset);
    }
    if (offset == 0) first_version = version;
    if (version != first_version && !IsPatchedInPlace(file_id)) {
      Fail(EIO, "{}: an open file shows another version from offset {} on", path, offset);
    }
  }
}

void ChangeLedger::NoteWritten(const std::string& path, uint64_t epoch) {
  const std::lock_guard lock(mutex_);
  last_changes_[path] = epoch;
}

void ChangeLedger::NoteRemoved(const std::string& path) {
  const std::lock_guard lock(mutex_);
  last_changes_.erase(path);
}

bool ChangeLedger::IsUnchangedSince(const std::string& path, uint64_t epoch) const {
  const std::lock_guard lock(mutex_);
  const auto found = last_changes_.find(path);
  return found != last_changes_.end() && found->second < epoch;
}

}  // namespace seqfs::bench
