// How time and memory grow with the number of files.

#include <fmt/core.h>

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
    test::Process daemon({SEQFS_PROGRAM, "mount", "-f", scratch / name, scratch / "mnt"});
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
}

}  // namespace seqfs::bench
