#pragma once

// The files of the work `soak`: their names, their self-checking contents, and the record of which
// of them have changed.

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

namespace seqfs::bench {

// Sizes and offsets are multiples of this, and each such block can be checked on its own.
constexpr uint64_t kSoakBlock = 512;
constexpr uint64_t kSoakDirectories = 16;

// The root holds one empty file whose name is this and a number. The writer raises the number just
// before each commit, so a reader can tell which commit it is shown.
constexpr std::string_view kEpochPrefix = "epoch-";

// A file keeps its id for life. No path is used twice, because `serial` never repeats.
std::string SoakPath(uint64_t directory, uint64_t file_id, uint64_t serial);
uint64_t SoakFileId(std::string_view path);
// The files that are not patched in place are always written whole, so one read of such a file must
// never see two versions.
inline bool IsPatchedInPlace(uint64_t file_id) { return file_id % 2 == 1; }

std::string SoakContent(uint64_t file_id, uint64_t version, uint64_t offset, uint64_t size);
// Throws unless `content`, which starts at the start of the file, was written to that file.
void CheckSoakContent(const std::string& path, std::string_view content);

// Which paths exist, and the epoch in which each last changed. Thread-safe.
class ChangeLedger {
 public:
  // Both are called before the change is made.
  void NoteWritten(const std::string& path, uint64_t epoch);
  void NoteRemoved(const std::string& path);
  [[nodiscard]] bool IsUnchangedSince(const std::string& path, uint64_t epoch) const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, uint64_t> last_changes_;
};

}  // namespace seqfs::bench
