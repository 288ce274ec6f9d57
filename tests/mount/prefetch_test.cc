#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <filesystem>

#include "tests/support/library.h"
#include "tests/support/mount.h"

namespace seqfs::test {
namespace {

constexpr size_t kPage = 4096;

Files PagesInDirectories(size_t directories, size_t files) {
  Random random(files);
  Files made;
  for (size_t i = 0; i < directories * files; ++i) {
    made[fmt::format("d{}/f{:04}", i / files, i % files)] = random.Text(kPage);
  }
  return made;
}

// Whether all of a one-page file is in the kernel's cache. Asking does not read it.
bool IsCached(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY));
  void* page = mmap(nullptr, kPage, PROT_READ, MAP_SHARED, file.get(), 0);
  unsigned char is_cached = 0;
  REQUIRE(mincore(page, kPage, &is_cached) == 0);
  munmap(page, kPage);
  return (is_cached & 1) != 0;
}

// The daemon stops reading ahead when that takes too long, as it can on a busy machine. So
// `attempt` returns whether it was done, and has several chances.
void CheckReadsAhead(const std::function<bool()>& attempt) {
  bool is_done = false;
  for (int attempts = 0; !is_done && attempts < 20; ++attempts) is_done = attempt();
  CHECK(is_done);
}

}  // namespace

TEST_SUITE_BEGIN("mount");

TEST_CASE("a reader of a directory gets its files ahead, from several threads") {
  if (!CanMount()) return;
  const Scratch scratch;
  const Files files = PagesInDirectories(3, 1200);
  Store(scratch / "c", files);
  for (const char* access : {"rw", "ro"}) {
    CAPTURE(access);
    CheckReadsAhead([&] {
      Mount mount(scratch / "c", {"-o", access});
      REQUIRE_SUCCESS(Shell(mount.path(), "ls -R; cat d0/f0000"));
      CHECK_FALSE(IsCached(mount / "d0/f0100"));
      REQUIRE_SUCCESS(Shell(mount.path(), "cat d0/f0001"));
      const bool is_ahead = IsCached(mount / "d0/f0100");
      CHECK_FALSE(IsCached(mount / "d0/f1100"));
      CHECK_SAME(ReadFiles(mount.path()), files);
      mount.Unmount();
      return is_ahead;
    });
  }
}

TEST_CASE("reading ahead never puts old bytes over a write that the daemon has not seen") {
  if (!CanMount()) return;
  CheckReadsAhead([] {
    const Scratch scratch;
    Files files = PagesInDirectories(1, 20);
    Store(scratch / "c", files);
    Mount mount(scratch / "c");
    REQUIRE_SUCCESS(Shell(mount.path(), "ls -R"));
    bool is_ahead = false;
    {
      const Descriptor file(open((mount / "d0/f0010").c_str(), O_RDWR));
      void* page = mmap(nullptr, kPage, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
      REQUIRE(page != MAP_FAILED);
      std::fill_n(static_cast<char*>(page), kPage, 'n');
      // That was the first read in the directory, and this is the second.
      CHECK(ReadFile(mount / "d0/f0000") == files["d0/f0000"]);
      is_ahead = IsCached(mount / "d0/f0009");
      munmap(page, kPage);
    }
    files["d0/f0010"] = std::string(kPage, 'n');
    CHECK_SAME(ReadFiles(mount.path()), files);
    mount.Unmount();
    CHECK_SAME(FilesIn(scratch / "c"), files);
    return is_ahead;
  });
}

TEST_SUITE_END();

}  // namespace seqfs::test
