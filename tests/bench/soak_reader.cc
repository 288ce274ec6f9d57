#include "tests/bench/soak_reader.h"

#include <fcntl.h>

#include <filesystem>

#include "container/base/fail.h"
#include "tests/bench/bench.h"
#include "tests/bench/workload.h"

namespace seqfs::bench {

void SoakReader::ReadNextDirectory() {
  for (const std::string& name : List("")) {
    if (!name.starts_with(kEpochPrefix)) continue;
    const uint64_t shown = std::stoull(name.substr(kEpochPrefix.size()));
    if (shown < epoch)
      Fail(EIO, "the read-only mount has gone back from commit {} to {}", epoch.load(), shown);
    epoch = shown;
  }
  // The root may show a commit a moment before the kernel has dropped all that it knew of the last.
  const uint64_t settled_epoch = std::max<uint64_t>(epoch, 2) - 1;
  const std::string directory = fmt::format("d{}", next_directory_++ % kSoakDirectories);
  for (const std::string& name : List(directory)) {
    const std::string path = fmt::format("{}/{}", directory, name);
    try {
      ReadAndCheck(path);
    } catch (const Error& error) {
      const bool is_gone = error.code() == ENOENT || error.code() == ESTALE;
      if (!is_gone || ledger_.IsUnchangedSince(path, settled_epoch)) throw;
    }
  }
}

std::vector<std::string> SoakReader::List(const std::string& directory) {
  std::vector<std::string> names;
  slowest_call.Note(Milliseconds([&] {
    for (const auto& entry : std::filesystem::directory_iterator(mount_ + '/' + directory)) {
      names.push_back(entry.path().filename());
    }
  }));
  return names;
}

void SoakReader::ReadAndCheck(const std::string& path) {
  constexpr size_t kReadSize = 128 * kKiB;
  std::optional<OpenFile> file;
  slowest_call.Note(Milliseconds([&] { file.emplace(mount_ + '/' + path, O_RDONLY); }));
  // Every other file comes from the daemon. The rest show whether the kernel's cache is kept true.
  if (files_read % 2 == 0) file->DropFromPageCache();
  std::string content;
  for (size_t wanted = 0; content.size() == wanted; wanted += kReadSize) {
    std::string piece;
    slowest_call.Note(Milliseconds([&] { piece = file->ReadAt(content.size(), kReadSize); }));
    content += piece;
  }
  CheckSoakContent(path, content);
  ++files_read;
}

}  // namespace seqfs::bench
