#include "tests/bench/soak_writer.h"

#include <fcntl.h>

#include <array>
#include <filesystem>
#include <thread>

#include "container/base/fail.h"
#include "tests/bench/bench.h"

namespace seqfs::bench {
namespace {

constexpr uint64_t kBytesPerSecond = 32 * kMiB;
constexpr std::array<uint64_t, SoakWriter::kCommitsPerCycle> kBytesBeforeCommit{320 * kMiB,
                                                                                32 * kMiB};
constexpr uint64_t kLargestSoakFile = 4 * kMiB;

}  // namespace

SoakWriter::SoakWriter(std::string mount, std::string plain, uint64_t live_size, uint64_t seed)
    : mount_(std::move(mount)),
      plain_(std::move(plain)),
      most_live_size_(live_size),
      random_(seed) {
  OnBoth([](const std::string& root) {
    for (uint64_t i = 0; i < kSoakDirectories; ++i) {
      std::filesystem::create_directory(fmt::format("{}/d{}", root, i));
    }
    const OpenFile marker(fmt::format("{}/{}0", root, kEpochPrefix), O_WRONLY | O_CREAT);
  });
  while (live_size_ < most_live_size_) CreateFile();
  constant_files_ = files_.size() / 10;
  Finish();
  for (Peak* peak : {&slowest_call, &slowest_plain_call, &slowest_commit}) peak->Take();
}

void SoakWriter::Step() {
  const uint64_t written_before = written_since_commit_;
  const Stopwatch elapsed;
  LiveFile& file = files_[constant_files_ + random_.Below(files_.size() - constant_files_)];
  const uint64_t choice = random_.Below(100);
  if (choice < 40) {
    const bool has_spare_file = files_.size() > constant_files_ + 1;
    live_size_ > most_live_size_&& has_spare_file ? Remove(file) : CreateFile();
  } else if (choice < 70) {
    IsPatchedInPlace(SoakFileId(file.path)) && !random_.OneIn(3) ? Patch(file) : Rewrite(file);
  } else if (choice < 80) {
    Rename(file);
  } else if (choice < 99) {
    Compare(random_.Pick(files_));
  } else {
    Sync(file);
  }
  const auto written = static_cast<double>(written_since_commit_ - written_before);
  std::this_thread::sleep_for(
      std::chrono::duration<double>(written / kBytesPerSecond - elapsed.Seconds()));
  if (written_since_commit_ >= kBytesBeforeCommit[epoch % kCommitsPerCycle]) StartCommit();
}

void SoakWriter::Finish() {
  StartCommit();
  commit_.get();
}

void SoakWriter::CreateFile() {
  const uint64_t id = ++serial_;
  files_.push_back({SoakPath(random_.Below(kSoakDirectories), id, id)});
  Write(files_.back(), O_CREAT | O_EXCL, 0, RandomSize());
}

void SoakWriter::Rewrite(LiveFile& file) {
  Resize(file, 0);
  Write(file, O_TRUNC, 0, RandomSize());
}

// Overwrites a range in the file, appends to it, or both.
void SoakWriter::Patch(LiveFile& file) {
  const uint64_t offset =
      random_.OneIn(2) ? file.size : random_.Below(file.size / kSoakBlock + 1) * kSoakBlock;
  Write(file, 0, offset, std::min(RandomSize(), kLargestSoakFile - offset));
}

void SoakWriter::Rename(LiveFile& file) {
  const std::string path =
      SoakPath(random_.Below(kSoakDirectories), SoakFileId(file.path), ++serial_);
  ledger.NoteRemoved(file.path);
  ledger.NoteWritten(path, epoch);
  OnBoth([&](const std::string& root) {
    std::filesystem::rename(root + '/' + file.path, root + '/' + path);
  });
  file.path = path;
}

void SoakWriter::Remove(LiveFile& file) {
  ledger.NoteRemoved(file.path);
  OnBoth([&](const std::string& root) {
    if (!std::filesystem::remove(root + '/' + file.path))
      Fail(ENOENT, "{}/{} is missing", root, file.path);
  });
  Resize(file, 0);
  std::swap(file, files_.back());
  files_.pop_back();
}

void SoakWriter::Sync(const LiveFile& file) {
  slowest_sync.Note(Milliseconds([&] { OpenFile(mount_ + '/' + file.path, O_WRONLY).Sync(); }));
}

void SoakWriter::Compare(const LiveFile& file) {
  std::vector<std::string> contents;
  OnBoth([&](const std::string& root) {
    const OpenFile opened(root + '/' + file.path, O_RDONLY);
    if (root == mount_) opened.DropFromPageCache();
    contents.push_back(opened.ReadAt(0, file.size + 1));
  });
  if (contents[0] != contents[1]) Fail(EIO, "{} differs on the writable mount", file.path);
}

void SoakWriter::StartCommit() {
  if (commit_.valid()) commit_.get();
  OnBoth([&](const std::string& root) {
    std::filesystem::rename(fmt::format("{}/{}{}", root, kEpochPrefix, epoch.load()),
                            fmt::format("{}/{}{}", root, kEpochPrefix, epoch + 1));
  });
  ++epoch;
  written_since_commit_ = 0;
  commit_ = std::async(std::launch::async, [this] {
    slowest_commit.Note(Milliseconds([&] { RunSeqfs("commit", mount_); }));
  });
}

void SoakWriter::Write(LiveFile& file, int flags, uint64_t offset, uint64_t size) {
  const std::string content = SoakContent(SoakFileId(file.path), ++serial_, offset, size);
  ledger.NoteWritten(file.path, epoch);
  OnBoth([&](const std::string& root) {
    OpenFile(root + '/' + file.path, O_WRONLY | flags).WriteAt(offset, content);
  });
  Resize(file, std::max(file.size, offset + size));
  written_since_commit_ += size;
}

void SoakWriter::Resize(LiveFile& file, uint64_t size) {
  live_size_ = live_size_ - std::exchange(file.size, size) + size;
}

void SoakWriter::OnBoth(const std::function<void(const std::string& root)>& action) {
  slowest_call.Note(Milliseconds([&] { action(mount_); }));
  slowest_plain_call.Note(Milliseconds([&] { action(plain_); }));
}

// Most files are small, and most bytes are in the few that are large enough to be streamed.
uint64_t SoakWriter::RandomSize() {
  const uint64_t most = random_.OneIn(20)  ? kLargestSoakFile
                        : random_.OneIn(4) ? 256 * kKiB
                                           : 8 * kKiB;
  return random_.Below(most / kSoakBlock + 1) * kSoakBlock;
}

}  // namespace seqfs::bench
