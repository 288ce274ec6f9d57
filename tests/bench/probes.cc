#include "tests/bench/probes.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <thread>

#include "container/base/fail.h"
#include "container/base/path.h"

namespace seqfs::bench {
namespace {

// Never fails, since what is listed here may vanish at any moment.
std::vector<std::string> PathsIn(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    paths.push_back(entry->path());
  }
  return paths;
}

std::vector<std::string> DescriptorsOf(pid_t process) {
  return PathsIn(fmt::format("/proc/{}/fd", process));
}

class DiskCounter {
 public:
  void AddFolder(const std::string& folder) {
    for (const std::string& path : PathsIn(folder)) {
      struct stat status{};
      if (lstat(path.c_str(), &status) != 0) continue;
      Add(NameOf(path), status);
      if (S_ISDIR(status.st_mode)) AddFolder(path);
    }
  }

  void AddNamelessFiles(pid_t daemon) {
    constexpr std::string_view kSuffix = " (deleted)";
    for (const std::string& link : DescriptorsOf(daemon)) {
      std::error_code error;
      const std::string path = std::filesystem::read_symlink(link, error);
      struct stat status{};
      if (path.ends_with(kSuffix) && stat(link.c_str(), &status) == 0) {
        Add(NameOf(std::string_view(path).substr(0, path.size() - kSuffix.size())), status);
      }
    }
  }

  [[nodiscard]] DiskUse use() const { return use_; }

 private:
  void Add(std::string_view name, const struct stat& status) {
    if (!counted_.emplace(status.st_dev, status.st_ino).second) return;
    const bool is_journal = name == "journal" || name.starts_with("journal-");
    (is_journal ? use_.journals : use_.others) += status.st_blocks * S_BLKSIZE;
  }

  DiskUse use_;
  std::set<std::pair<dev_t, ino_t>> counted_;
};

}  // namespace

void Peak::Note(double value) {
  double peak = value_;
  while (value > peak && !value_.compare_exchange_weak(peak, value)) {
  }
}

Repeater::Repeater(std::chrono::milliseconds pause, std::function<void()> action)
    : calls_(std::async(std::launch::async, [this, pause, action = std::move(action)] {
        do {
          action();
          std::this_thread::sleep_for(pause);
        } while (!stopping_);
      })) {}

bool Repeater::HasFailed() const {
  return calls_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

void Repeater::Stop() {
  stopping_ = true;
  calls_.get();
}

DiskUse MeasureDisk(const std::string& folder, const std::vector<pid_t>& daemons) {
  DiskCounter counter;
  counter.AddFolder(folder);
  for (const pid_t daemon : daemons) counter.AddNamelessFiles(daemon);
  return counter.use();
}

size_t CountDescriptors(pid_t process) { return DescriptorsOf(process).size(); }

uint64_t ResidentMemory(pid_t process) {
  uint64_t mapped_pages = 0;
  uint64_t resident_pages = 0;
  std::ifstream(fmt::format("/proc/{}/statm", process)) >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

}  // namespace seqfs::bench
