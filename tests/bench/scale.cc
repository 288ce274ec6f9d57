// How time and memory grow with the number of files.

#include <fmt/format.h>

#include "container/base/fail.h"
#include "container/base/hash.h"
#include "tests/bench/bench.h"
#include "tests/support/library.h"
#include "tests/support/mount.h"

namespace seqfs::bench {
namespace {

constexpr size_t kFilesPerFolder = 1000;

// Folders come in no order, and a file holds its own number.
void Fill(const std::string& path, size_t files) {
  Container container(path, {.access = Access::kBatch, .create = CreateOptions{}});
  const size_t folders = files / kFilesPerFolder;
  for (size_t i = 0; i < folders; ++i) {
    const size_t number = i * 7919 % folders;
    const HeldNode folder(
        container, container.Create(kRootNode, fmt::format("d{}", number), {S_IFDIR | 0755}));
    for (size_t j = 0; j < kFilesPerFolder; ++j) {
      const std::string name = fmt::format("image-{:010}.jpg", number * kFilesPerFolder + j);
      container.Write(
          HeldNode(container, container.Create(folder.id(), name, {S_IFREG | 0644})).id(), 0, name);
    }
    if (container.WantsFold()) container.Fold();
  }
  container.Commit();
}

// One directory, with its names made in no order.
void BenchHugeDirectory(const test::Scratch& scratch, size_t files) {
  const double fill_time = Milliseconds([&] {
    Container container(scratch / "flat", {.access = Access::kBatch, .create = CreateOptions{}});
    for (size_t i = 0; i < files; ++i) {
      const std::string name = fmt::format("{:016x}", Hash("name", i));
      container.Write(HeldNode(container, container.Create(kRootNode, name, {S_IFREG | 0644})).id(),
                      0, name);
      if (container.WantsFold()) container.Fold();
    }
    container.Commit();
  });
  fmt::print("| scale: fill one directory in random order | {} | {:.0f} | | | |\n", files,
             fill_time);
  test::Mount mount(scratch / "flat");
  const double time = Milliseconds([&] { Run(mount.path(), "ls -U > " + scratch / "names"); });
  Run(scratch.path(),
      fmt::format("[ $(wc -l < names) = {0} ]; [ $(sort -u names | wc -l) = {0} ]", files));
  fmt::print("| scale: list it, each name once | {} | {:.0f} | | {} | |\n", files, time,
             mount.Counter("status", "VmHWM") / 1024);
  const std::string cpu_time =
      fmt::format("cat /proc/{}/task/*/schedstat | awk '{{ sum += $1 }} END {{ print sum / 1e6 }}'",
                  mount.daemon().id());
  const double before = std::stod(Run("/", "sleep 1; " + cpu_time));
  fmt::print("| scale: idle | | 5000 | {:.1f} | | |\n",
             std::stod(Run("/", "sleep 5; " + cpu_time)) - before);
  mount.Unmount();
}

void BenchSmallCommits(const test::Scratch& scratch, size_t commits) {
  const double time = Milliseconds([&] {
    for (size_t i = 0; i < commits; ++i) test::Store(scratch / "daily", {{std::to_string(i), "x"}});
  });
  if (test::FilesIn(scratch / "daily").size() != commits) Fail(EIO, "a commit has lost files");
  fmt::print("| scale: {} small commits leave {} parts | | {:.0f} | | | |\n", commits,
             std::stoi(Run(scratch / "daily", "ls -d part-* | wc -l")), time);
}

}  // namespace

void BenchScale(const Settings& settings) {
  const test::Scratch scratch;
  const test::MountGuard guard(scratch / "mnt");
  std::vector<Candidate> reading;
  std::vector<Candidate> adding;
  for (const size_t files : settings.scales) {
    const std::string name = std::to_string(files);
    fmt::print("| scale: fill through the library | {} | {:.0f} | | | |\n", name,
               Milliseconds([&] { Fill(scratch / name, files); }));
    const auto timed = [&, name](const std::string& work) {
      return [&, name, work] {
        Settle(settings);
        return Sample{Milliseconds([&] {
          Run(scratch.path(), fmt::format("seqfs mount {} mnt; {}; seqfs unmount mnt", name, work));
        })};
      };
    };
    // The smallest is what the others are compared with.
    const auto role = reading.empty() ? Candidate::Role::kSeqfs : Candidate::Role::kPeer;
    reading.push_back({name, role, timed("grep -q 7123 mnt/d7/image-0000007123.jpg")});
    adding.push_back({name, role, timed("echo new > mnt/d7/$RANDOM$RANDOM")});
    if (files > 2'000'000) continue;
    test::Process daemon({test::Program(), "mount", "-f", scratch / name, scratch / "mnt"});
    const double time = Milliseconds([&] {
      Run(scratch.path(),
          fmt::format(
              "until mountpoint -q mnt; do :; done; [ $(find mnt -type f -size -2 | wc -l) = {} ]",
              files));
    });
    const double peak = std::stod(
        Run("/", fmt::format("awk '/VmHWM/ {{ print $2 }}' /proc/{}/status", daemon.id())));
    Run(scratch.path(), "seqfs unmount mnt");
    fmt::print("| scale: find with sizes | {} | {:.0f} | | {:.0f} | |\n", name, time, peak / 1024);
  }
  Compare(settings, "scale: mount, read one, unmount", reading);
  Compare(settings, "scale: mount, add one, unmount", adding);
  BenchHugeDirectory(scratch, std::min<size_t>(settings.scales.back(), 1'000'000));
  BenchSmallCommits(scratch, 1000);
}

}  // namespace seqfs::bench
