// What a writer keeps on disk follows its live data.

#include <filesystem>

#include "container/base/bytes.h"
#include "tests/safety/safety_script.h"

namespace seqfs::test {
namespace {

uint64_t SizeOfStagedParts(const std::string& folder) {
  uint64_t size = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file() && entry.path().string().contains("/staged-")) {
      size += entry.file_size();
    }
  }
  return size;
}

}  // namespace

TEST_SUITE_BEGIN("disk use");

TEST_CASE("staged parts stay below twice the live data, however files are overwritten") {
  constexpr uint64_t kFiles = 100;
  constexpr uint64_t kSize = 20'000;
  for (const std::string name : kShapeNames) {
    INFO(name);
    const Scratch scratch;
    Random random(1);
    Files files;
    {
      Container container(scratch / name, Creating());
      for (uint64_t round = 0; round < 15; ++round) {
        for (uint64_t i = 0; i < kFiles; ++i) {
          const std::string path = std::to_string(i);
          if (random.OneIn(round % 4 + 1)) Put(container, path, files[path] = random.Noise(kSize));
        }
        container.Fold();
        CHECK(SizeOfStagedParts(scratch.path()) >= kFiles * kSize);
        CHECK(SizeOfStagedParts(scratch.path()) < 2 * kFiles * kSize);
      }
    }
    CHECK_SAME(FilesIn(scratch / name), files);
  }
}

TEST_CASE("a file that grows beside a log is not copied at every fold") {
  const Scratch scratch;
  OpenOptions options = Creating();
  options.fold_size = kMiB;
  Container container(scratch / "c", options);
  const HeldNode large(container, container.Create(kRootNode, "large", {S_IFREG | 0644, 0, 0}));
  const HeldNode log(container, container.Create(kRootNode, "log", {S_IFREG | 0644, 0, 0}));
  Random random(1);
  Files files;
  uint64_t copied = 0;
  while (files["large"].size() < 24 * kMiB) {
    for (const auto& [name, node, size] :
         {std::tuple{"large", &large, 64 * kKiB}, std::tuple{"log", &log, uint64_t{20}}}) {
      const std::string more = random.Noise(size);
      container.Write(node->id(), files[name].size(), more);
      files[name] += more;
    }
    if (!container.WantsFold()) continue;
    container.Fold();
    copied += files["large"].size();
  }
  CHECK(copied <= files["large"].size());
  container.Commit();
  CHECK_SAME(FilesIn(scratch / "c"), files);
}

TEST_CASE("removing everything from a full disk gives the room back, and the mount goes on") {
  if (!CanMount() || !Needs(geteuid() == 0, "root, to mount a small disk")) return;
  for (const std::string name : kShapeNames) {
    INFO(name);
    const Scratch scratch;
    const MountGuard disk_guard(scratch / "disk");
    REQUIRE_SUCCESS(SafetyScript(scratch, "c=disk/" + name + R"sh(
      mkdir disk; mount -t tmpfs -o size=40m none disk
      head -c 1M /dev/urandom >noise
      fill() { local i=0; while cp noise mnt/$1$((++i)) 2>err; do :; done; says 'No space left'; }
      used() { df --output=used -m disk | tail -1; }
      seqfs mount --create $c mnt
      for i in {1..8}; do cp noise mnt/committed$i; done; seqfs commit mnt

      fill first; cat /dev/zero >disk/filler 2>/dev/null || true
      rm mnt/*; seqfs commit mnt
      cp noise mnt/again; rm disk/filler
      (($(used) < 8))

      fill second; rm mnt/second*
      for i in {1..10}; do cp noise mnt/later$i; done
      seqfs unmount mnt; seqfs check $c
      [[ $(seqfs ls $c | wc -l) == 11 ]]; seqfs cat $c later10 | cmp - noise)sh"));
  }
}

TEST_SUITE_END();

}  // namespace seqfs::test
