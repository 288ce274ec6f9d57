// The cases of `stalls` that measure disk space.

#include <fcntl.h>
#include <sys/mount.h>

#include <cstring>
#include <filesystem>
#include <thread>

#include "container/base/fail.h"
#include "tests/bench/probes.h"
#include "tests/bench/stalls.h"
#include "tests/bench/workload.h"
#include "tests/support/mount.h"

namespace seqfs::bench {
namespace {

double Megabytes(uint64_t bytes) { return static_cast<double>(bytes) / kMB; }

// A new folder container on a mount, whose disk use is sampled all the while.
class WatchedMount {
 public:
  [[nodiscard]] const std::string& path() const { return mount_.path(); }
  DiskUse Measure() { return MeasureDisk(store_.path(), {mount_.daemon().id()}); }

  // In megabytes.
  Peak journals;
  Peak others;

 private:
  void Sample() {
    const DiskUse use = Measure();
    journals.Note(Megabytes(use.journals));
    others.Note(Megabytes(use.others));
  }

  test::Scratch store_;
  test::Mount mount_{store_ / "folder", {"--create"}};
  Repeater sampler_{std::chrono::milliseconds(20), [this] { Sample(); }};
};

struct Growth {
  double milliseconds;
  double peak_others;
  double peak_journals;
};

Growth WriteOneLargeFile(uint64_t size, bool has_log) {
  DataPool noise = DataPool::OfNoise();
  WatchedMount mount;
  sync();
  const double time = Milliseconds([&] {
    const OpenFile file(mount.path() + "/large", O_WRONLY | O_CREAT);
    std::optional<OpenFile> log;
    if (has_log) log.emplace(mount.path() + "/log", O_WRONLY | O_CREAT);
    constexpr std::string_view kLine = "another megabyte is done\n";
    for (uint64_t i = 0; i < size / kMB; ++i) {
      file.WriteAt(i * kMB, noise.Next(kMB));
      if (log) log->WriteAt(i * kLine.size(), kLine);
    }
    RunSeqfs("commit", mount.path());
  });
  return {time, mount.others.Take(), mount.journals.Take()};
}

// Returns false if the disk is full.
bool TryWriting(const std::function<void()>& write) {
  try {
    write();
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNoSpace) throw;
    return false;
  }
}

}  // namespace

void BenchOverwriting(const Settings& settings) {
  const uint64_t live_size = settings.Scaled(200 * kMB);
  DataPool noise = DataPool::OfNoise();
  WatchedMount mount;
  for (int round = 0; round < 15; ++round) noise.WriteFiles(mount.path() + "/files", live_size);
  std::this_thread::sleep_for(std::chrono::seconds(2));  // For a fold that is under way.
  const DiskUse at_end = mount.Measure();
  const auto print = [&](const char* what, double megabytes) {
    PrintFigure(fmt::format("{} MB written 15 times: {}", live_size / kMB, what), "MB", megabytes,
                "live data", Megabytes(live_size));
  };
  print("peak disk without journals", mount.others.Take());
  print("peak of the journals", mount.journals.Take());
  print("final disk without journals", Megabytes(at_end.others));
  print("final journals", Megabytes(at_end.journals));
  RunSeqfs("commit", mount.path());
  const DiskUse committed = mount.Measure();
  print("all disk after a commit", Megabytes(committed.others + committed.journals));
}

void BenchGrowingFile(const Settings& settings) {
  // It has to span two folds for one of them to copy it.
  const uint64_t size = std::max(settings.Scaled(1500 * kMB), 600 * kMB);
  const Growth alone = WriteOneLargeFile(size, false);
  const Growth beside_log = WriteOneLargeFile(size, true);
  const auto print = [&](const char* what, const char* unit, double Growth::* figure) {
    PrintFigure(fmt::format("a file of {} MB beside a log: {}", size / kMB, what), unit,
                beside_log.*figure, "alone", alone.*figure);
  };
  print("writing and committing", "ms", &Growth::milliseconds);
  print("peak disk without journals", "MB", &Growth::peak_others);
  print("peak of the journals", "MB", &Growth::peak_journals);
}

void BenchFullDisk(const Settings& settings) {
  const uint64_t disk_size = settings.Scaled(800 * kMB);
  const std::string title = fmt::format("a full tmpfs of {} MB", disk_size / kMB);
  const test::Scratch disk;
  const test::MountGuard disk_guard(disk.path());
  const std::string options = fmt::format("size={}", disk_size);
  if (::mount("tmpfs", disk.path().c_str(), "tmpfs", 0, options.c_str()) != 0) {
    return PrintResult(title, "not measured, since no tmpfs can be mounted: " +
                                  std::generic_category().message(errno));
  }
  test::Mount mount(disk / "folder", {"--create"});
  const auto used = [&] {
    const std::filesystem::space_info space = std::filesystem::space(disk.path());
    return Megabytes(space.capacity - space.free);
  };
  DataPool noise = DataPool::OfNoise();
  noise.WriteFiles(mount / "committed", disk_size / 5);
  RunSeqfs("commit", mount.path());
  if (TryWriting([&] { noise.WriteFiles(mount / "filler", 2 * disk_size); })) {
    Fail(EIO, "the mount has taken more than its disk holds");
  }
  const double used_when_full = used();

  // The daemon may free the space in the background, so the first writes may still be refused.
  const Stopwatch recovery;
  Run(mount.path(), "rm -r committed filler");
  while (!TryWriting([&] { noise.WriteFile(mount / "first", kMB); })) {
    if (recovery.Seconds() > 30) {
      Fail(ENOSPC, "30 s after `rm` of everything, {:.0f} MB are in use and writing fails", used());
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  PrintResult(title + ": from `rm` of everything to the next write",
              fmt::format("{:.1f} ms", 1000 * recovery.Seconds()));
  RunSeqfs("commit", mount.path());
  PrintFigure(title + ": in use after a commit", "MB", used(), "when full", used_when_full);

  noise.WriteFiles(mount / "again", disk_size / 5);
  RunSeqfs("commit", mount.path());
  RunSeqfs("check", disk / "folder");
  PrintResult(title + ": writing a fifth of it again, committing and checking", "succeeds");
}

}  // namespace seqfs::bench
