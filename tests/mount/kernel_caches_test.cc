// What the kernel remembers of a mount must never stand for something else.

#include <dirent.h>
#include <fcntl.h>

#include <array>

#include "tests/support/library.h"
#include "tests/support/mount.h"

namespace seqfs::test {
namespace {

class FileHandle {
 public:
  explicit FileHandle(const std::string& path) {
    handle()->handle_bytes = MAX_HANDLE_SZ;
    int mount_id = 0;
    REQUIRE(name_to_handle_at(AT_FDCWD, path.c_str(), handle(), &mount_id, 0) == 0);
  }

  // Gives the errno, or 0.
  int TryToOpen(const Mount& mount) {
    const Descriptor root(open(mount.path().c_str(), O_RDONLY | O_CLOEXEC));
    const Descriptor file(open_by_handle_at(root.get(), handle(), O_RDONLY | O_CLOEXEC));
    return file ? 0 : errno;
  }

 private:
  file_handle* handle() { return reinterpret_cast<file_handle*>(bytes_.data()); }

  alignas(file_handle) std::array<char, sizeof(file_handle) + MAX_HANDLE_SZ> bytes_{};
};

// Reads a directory a few names at a time.
class SlowListing {
 public:
  explicit SlowListing(const std::string& path)
      : directory_(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {}

  // Returns false at the end.
  bool Step() {
    alignas(dirent64) std::array<char, 256> buffer{};
    const ssize_t size = getdents64(directory_.get(), buffer.data(), buffer.size());
    REQUIRE(size >= 0);
    for (const char* next = buffer.data(); next < buffer.data() + size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(next);
      if (entry->d_name[0] != '.') names_.emplace(entry->d_name, "");
      next += entry->d_reclen;
    }
    return size > 0;
  }

  const Files& Finish() {
    while (Step()) {
    }
    return names_;
  }

 private:
  Descriptor directory_;
  Files names_;
};

}  // namespace

TEST_SUITE_BEGIN("kernel caches");

TEST_CASE("a file handle never opens another file, in this mount or the next") {
  if (!CanMount() || !Needs(geteuid() == 0, "root, to open a file by its handle")) return;
  const Scratch scratch;
  Store(scratch / "c", {{"a", "1"}, {"b", "2"}});
  std::optional<FileHandle> handle;
  {
    Mount mount(scratch / "c");
    handle.emplace(mount / "a");
    CHECK(handle->TryToOpen(mount) == 0);
    // The kernel forgets a removed file, and one of the new ones then gets its node.
    REQUIRE(unlink((mount / "a").c_str()) == 0);
    for (int i = 0; i < 50; ++i) WriteFile(mount / std::to_string(i), "other");
    CHECK(handle->TryToOpen(mount) == ESTALE);
    mount.Unmount();
  }
  Mount mount(scratch / "c");
  CHECK(ReadFile(mount / "b") == "2");
  CHECK(handle->TryToOpen(mount) == ESTALE);
  mount.Unmount();
}

TEST_CASE("listings that overlap show a change that came after half a listing") {
  if (!CanMount()) return;
  const Scratch scratch;
  Files names;
  for (int i = 1000; i < 1600; ++i) names[std::to_string(i)] = "";
  Store(scratch / "c", names);
  for (const char* options : {"rw", "auto_unmount"}) {
    for (const bool is_rename : {false, true}) {
      CAPTURE(options);
      Mount mount(scratch / "c", {"-o", options});
      {
        SlowListing abandoned(mount.path());
        for (int i = 0; i < 30; ++i) abandoned.Step();
      }
      const std::string removed = std::next(names.begin(), 100)->first;
      const std::string added = removed + "-new";
      if (is_rename) {
        REQUIRE(rename((mount / removed).c_str(), (mount / added).c_str()) == 0);
      } else {
        WriteFile(mount / added, "");
        REQUIRE(unlink((mount / removed).c_str()) == 0);
      }
      names.erase(removed);
      names[added] = "";
      {
        SlowListing slow(mount.path());
        slow.Step();
        CHECK_SAME(SlowListing(mount.path()).Finish(), names);
        CHECK_SAME(slow.Finish(), names);
        CHECK_SAME(SlowListing(mount.path()).Finish(), names);
      }
      mount.Unmount();
    }
  }
}

TEST_SUITE_END();

}  // namespace seqfs::test
