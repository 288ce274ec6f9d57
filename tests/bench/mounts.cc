// Work through mounts: each run has a fresh one, and its result is checked.

#include <fcntl.h>

#include <filesystem>
#include <fstream>
#include <future>
#include <thread>

#include "container/base/fail.h"
#include "container/base/hash.h"
#include "tests/bench/bench.h"
#include "tests/support/library.h"
#include "tests/support/mount.h"

namespace seqfs::bench {
namespace {

using Role = Candidate::Role;

struct Mounter {
  std::string name;
  std::string program;
  std::string prepare;  // Makes the archive, in the tree's scratch folder.
  std::string serve;    // Mounts it on mnt, in the foreground.
};

const std::vector<Mounter> kReaders{
    {"seqfs", "seqfs", "seqfs pack read source", "seqfs mount -f read mnt"},
    {"seqfs-ro", "seqfs", "[ -e read ] || seqfs pack read source", "seqfs mount -f -o ro read mnt"},
    {"seqfs-lz4", "seqfs", "seqfs pack lz4 source --codec lz4", "seqfs mount -f lz4 mnt"},
    {"squashfuse_ll", "squashfuse_ll", "mksquashfs source read.sqsh -comp lz4 -quiet -no-progress",
     "squashfuse_ll -f read.sqsh mnt"},
    {"fuse-zip", "fuse-zip", "cd source; zip -qr0 ../read.zip .", "fuse-zip -f -r read.zip mnt"},
    {"mount-zip", "mount-zip", "cd source; zip -qr0 ../read2.zip .",
     "mount-zip -f -o notrim read2.zip mnt"},
    {"dwarfs", "dwarfs", "mkdwarfs -l 3 -i source -o read.dwarfs --log-level error",
     "dwarfs -f read.dwarfs mnt"},
    {"floor", "seqfs_floor", "", "seqfs_floor mnt source"},
    {"ext4", "true", "", ""}};

const std::vector<Mounter> kWriters{
    {"seqfs", "seqfs", "rm -rf write", "seqfs mount -f --create write mnt"},
    {"fuse-zip", "fuse-zip", "rm -f write.zip", "fuse-zip -f write.zip mnt"},
    {"fuse2fs", "fuse2fs", "rm -f write.img; mkfs.ext4 -q -O ^has_journal write.img 2G",
     "fuse2fs write.img mnt -f"},
    {"archivemount", "archivemount", "rm -f write.tar*; tar cf write.tar -T /dev/null",
     "archivemount -f write.tar mnt"},
    {"floor", "seqfs_floor", "", "seqfs_floor mnt"},
    {"ext4", "true", "rm -rf plain; mkdir plain", ""}};

Role RoleOf(const Mounter& mounter) {
  if (mounter.serve.empty() || mounter.name == "floor") return Role::kLimit;
  return mounter.program == "seqfs" ? Role::kSeqfs : Role::kPeer;
}

bool Takes(const Settings& settings, const Mounter& mounter) {
  return IsInstalled(mounter.program) &&
         (settings.only.empty() ||
          std::count(settings.only.begin(), settings.only.end(), mounter.name) > 0);
}

// Times `work` on the mount's folder. The daemon's exit is part of it if `times_unmount`.
Sample OnMount(const Mounter& mounter, const test::Scratch& scratch, bool times_unmount,
               const std::function<void(const std::string& folder)>& work) {
  const test::MountGuard guard(scratch / "mnt");
  std::filesystem::create_directory(scratch / "mnt");
  auto daemon = std::async(std::launch::async, TimeCommand, scratch.path(), mounter.serve);
  while (!test::IsMounted(scratch / "mnt")) {
    if (daemon.wait_for(std::chrono::milliseconds(1)) == std::future_status::ready)
      return daemon.get();
  }
  const auto unmount = [&] {
    Run(scratch.path(), mounter.program == "seqfs" ? "seqfs unmount mnt" : "fusermount3 -u mnt");
    daemon.wait();
  };
  std::exception_ptr failure;
  const double time = Milliseconds([&] {
    try {
      work(scratch / "mnt");
    } catch (...) {
      failure = std::current_exception();
    }
    if (times_unmount) {
      unmount();
      sync();
    }
  });
  if (!times_unmount) unmount();
  if (failure) std::rethrow_exception(failure);
  Sample sample = daemon.get();
  sample.milliseconds = time;
  return sample;
}

// The sum of the hashes of the first files, read by several threads.
std::string ReadAtRandom(const std::string& folder, const SourceTree& tree, size_t threads) {
  const size_t count = std::max<size_t>(1, tree.paths.size() * 2 / 5);
  const Descriptor root(open(folder.c_str(), O_PATH));
  std::vector<std::future<uint64_t>> sums;
  sums.reserve(threads);
  for (size_t first = 0; first < threads; ++first) {
    sums.push_back(std::async(std::launch::async, [&, first] {
      std::string buffer(kMiB, '\0');
      uint64_t sum = 0;
      for (size_t i = first; i < count; i += threads) {
        const Descriptor file(openat(root.get(), tree.paths[i].c_str(), O_RDONLY));
        for (ssize_t got = 0; (got = read(file.get(), buffer.data(), buffer.size())) > 0;) {
          sum += Hash({buffer.data(), static_cast<size_t>(got)}, i);
        }
      }
      return sum;
    }));
  }
  uint64_t total = 0;
  for (auto& sum : sums) total += sum.get();
  return std::to_string(total);
}

// Returns what must be the same for every candidate.
using Reading = std::function<std::string(const std::string& folder)>;

std::vector<std::pair<std::string, Reading>> Readings(const SourceTree& tree) {
  const auto script = [](const std::string& text) {
    return [text](const std::string& folder) { return Run(folder, text); };
  };
  return {{"find",
           script("find . -type f -printf '%s\\n' | awk '{ sum += $1 } END { print NR, sum }'")},
          {"ls", script("ls -lR | wc -l")},
          {"tar-c", script("tar c --hard-dereference . | wc -c")},
          {"grep", script("grep -rc ab . | awk -F: '{ sum += $NF } END { print NR, sum }'")},
          {"cp-out", script("cp -r . ../out")},
          {"random-1", [&](const std::string& folder) { return ReadAtRandom(folder, tree, 1); }},
          {"random-4", [&](const std::string& folder) { return ReadAtRandom(folder, tree, 4); }}};
}

void CompareReading(const Settings& settings, const SourceTree& tree, const std::string& work,
                    const Reading& reading, const std::vector<Mounter>& mounters) {
  const test::Scratch& scratch = tree.scratch;
  const std::string expected = reading(scratch / "source");
  std::vector<Candidate> candidates;
  candidates.reserve(mounters.size());
  for (const Mounter& mounter : mounters) {
    candidates.push_back({mounter.name, RoleOf(mounter), [&] {
                            Run(scratch.path(), "rm -rf out");
                            Settle(settings);
                            const auto read = [&](const std::string& folder) {
                              if (reading(folder) != expected)
                                Fail(EIO, "{} gives a wrong result for {}", mounter.name, work);
                            };
                            const Sample sample =
                                mounter.serve.empty()
                                    ? Sample{Milliseconds([&] { read(scratch / "source"); })}
                                    : OnMount(mounter, scratch, false, read);
                            Run(scratch.path(), "[ ! -e out ] || diff -r source out");
                            return sample;
                          }});
  }
  Compare(settings, tree.name + ' ' + work, candidates);
}

// Hadoop's own files, stored in another order than they are read in.
std::vector<Mounter> ForeignContainers(const SourceTree& tree) {
  test::Records records;
  for (const std::string& path : tree.paths) {
    records.emplace_back(test::AsText(path),
                         test::AsBytes(test::ReadFile(tree.scratch / ("source/" + path))));
  }
  std::vector<Mounter> mounters;
  for (const auto& encoding : {test::Encoding{"RECORD", "DefaultCodec"},
                               {"BLOCK", "SnappyCodec"},
                               {"BLOCK", "GzipCodec"}}) {
    const std::string name = encoding.mode + '-' + encoding.codec;
    test::HadoopWrite(tree.scratch / name, {.encoding = encoding}, records);
    mounters.push_back({name, "seqfs", "", "seqfs mount -f " + name + " mnt"});
  }
  return mounters;
}

}  // namespace

void BenchReading(const Settings& settings, const SourceTree& tree) {
  std::vector<Mounter> mounters;
  for (const auto& [work, reading] : Readings(tree)) {
    if (work == "tar-c" && settings.Wants("foreign")) {
      CompareReading(settings, tree, "foreign tar-c", reading, ForeignContainers(tree));
    }
    if (!settings.Wants(work)) continue;
    if (mounters.empty()) {
      std::copy_if(kReaders.begin(), kReaders.end(), std::back_inserter(mounters),
                   [&](const Mounter& mounter) { return Takes(settings, mounter); });
      for (const Mounter& mounter : mounters) Run(tree.scratch.path(), mounter.prepare);
    }
    CompareReading(settings, tree, work, reading, mounters);
  }
}

void BenchWriting(const Settings& settings, const SourceTree& tree) {
  const test::Scratch& scratch = tree.scratch;
  Run(scratch.path(), "tar cf source.tar -C source .");
  const std::vector<std::pair<std::string, std::string>> writings{
      {"cp-in", "cp -a ../source/. ."},
      {"tar-x", "tar xf ../source.tar"},
      {"rsync", "rsync -a ../source/ ."}};
  for (const auto& writing : writings) {
    if (!settings.Wants(writing.first)) continue;
    std::vector<Candidate> candidates;
    for (const Mounter& mounter : kWriters) {
      if (!Takes(settings, mounter)) continue;
      candidates.push_back(
          {mounter.name, RoleOf(mounter), [&] {
             Run(scratch.path(), mounter.prepare);
             Settle(settings);
             if (mounter.serve.empty())
               return Sample{
                   Milliseconds([&] { Run(scratch / "plain", writing.second + "; sync"); })};
             // Peers refuse some attributes and so make the tools complain.
             const Sample sample = OnMount(mounter, scratch, true, [&](const std::string& folder) {
               Run(folder, writing.second + (RoleOf(mounter) == Role::kPeer ? " || true" : ""));
             });
             if (mounter.name == "seqfs" &&
                 test::FilesIn(scratch / "write") != test::ReadFiles(scratch / "source")) {
               Fail(EIO, "seqfs has stored something else for {}", writing.first);
             }
             return sample;
           }});
    }
    Compare(settings, tree.name + ' ' + writing.first, candidates);
  }
}

}  // namespace seqfs::bench
