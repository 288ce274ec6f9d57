// What any release has stored opens, whole, in this one. The fixtures are never written again: a
// new format adds new ones.

#include <fcntl.h>

#include <filesystem>

#include "container/base/descriptor.h"
#include "container/check.h"
#include "container/parts/layout.h"
#include "container/storage/archive.h"
#include "tests/support/library.h"
#include "tests/support/meddling.h"
#include "tests/support/mount.h"

namespace seqfs::test {
namespace {

namespace fs = std::filesystem;

constexpr std::array kFormats{"1", "2"};

uint64_t FormatOf(const std::string& container) {
  const std::string path = Layout::Discover(LocalStorage(), container).Hidden(kManifestName);
  return ReadDocument(*LocalStorage()->Open(path), path).version;
}

void RequireSound(const std::string& container) {
  CHECK_FALSE(Check(container, {}, [](auto line) { FAIL_CHECK(line); }).has_uncommitted_changes);
}

// Looks at the container without changing it, then adds to it. Returns what it showed.
Files LookAndAdd(const std::string& folder, const std::string& name) {
  const std::string path = JoinPath(folder, name);
  const Files before = ReadFiles(folder);
  Files files;
  {
    Container container(path);
    files = FilesIn(container);
    CHECK_FALSE(container.MayLackFiles());
    CHECK(container.ReadLink(FindPath(container, "link").value().id()) == "kept");
  }
  CHECK_SAME(ReadFiles(folder), before);
  Store(path, {{"added", "1"}});
  Files added = files;
  added["added"] = "1";
  CHECK_SAME(FilesIn(path), added);
  CHECK_SAME(FilesOf(HadoopScan(path)), added);
  RequireSound(path);
  return files;
}

}  // namespace

TEST_SUITE_BEGIN("releases");

TEST_CASE("containers of every format open, whole, and can be written to") {
  for (const std::string format : kFormats) {
    for (const std::string name : {"folder", "one.map", "one.seq", "pending"}) {
      INFO(format, " ", name);
      const Scratch scratch;
      WriteFiles(scratch.path(), ReadFiles(SEQFS_SOURCE "/tests/fixtures/format-" + format));
      Files files{{"docs/hello.txt", "hello\n"},
                  {"docs/again.txt", "hello\n"},
                  {"empty", ""},
                  {"large", std::string(1100 * kKiB, 'x')}};
      if (name == "pending") files["docs/later.txt"] = "not committed\n";
      CHECK(Check(scratch / name, {}, [](auto line) {
              FAIL_CHECK(line);
            }).has_uncommitted_changes == (name == "pending"));
      CHECK(std::to_string(FormatOf(scratch / name)) == format);
      for (int opening = 0; opening < 2; ++opening) {
        Container container(scratch / name, Writing());
        CHECK_SAME(FilesIn(container), files);
        const Attributes hello = FindPath(container, "docs/hello.txt").value().attributes();
        CHECK(std::tuple(hello.mode, hello.uid, hello.gid, hello.links) ==
              std::tuple(S_IFREG | 0640U, 1000U, 100U, 2U));
        CHECK((hello.mtime == Time{1'000'000'000, 123'456'789}));
        CHECK(container.ReadLink(FindPath(container, "link").value().id()) == "docs/hello.txt");
        CHECK(FindPath(container, "nothing").value().attributes().IsDirectory());
        Put(container, "empty", files["empty"] = "no longer");
        container.Commit();
      }
      CHECK(FormatOf(scratch / name) == kFormatVersion);
    }
  }
}

TEST_CASE("a journal of any format can be carried on, and folded, without a commit") {
  for (const std::string format : kFormats) {
    const Scratch scratch;
    WriteFiles(scratch.path(), ReadFiles(SEQFS_SOURCE "/tests/fixtures/format-" + format));
    const std::string path = scratch / "pending";
    Files files = FilesIn(path);
    for (const std::string name : {"appended", "folded", "appended again"}) {
      INFO(format, " ", name);
      {
        Container container(path, Writing());
        Put(container, name, files[name] = name);
        if (name == "folded") container.Fold();
        container.Sync();
      }
      CHECK_SAME(FilesIn(path), files);
    }
    Store(path, {});
    CHECK_SAME(FilesIn(path), files);
    RequireSound(path);
  }
}

TEST_CASE("neither looking at a container upgrades it, nor a mount that changes nothing") {
  if (!CanMount()) return;
  const Scratch scratch;
  const MountGuard guard(scratch / "mnt");
  const Files frozen = ReadFiles(SEQFS_SOURCE "/tests/fixtures/format-1");
  WriteFiles(scratch / "old", frozen);
  REQUIRE_SUCCESS(Shell(scratch.path(), R"sh(
    for c in folder one.map one.seq; do
      for look in ls info check commit; do seqfs $look old/$c; done
      seqfs extract old/$c $c.out; seqfs convert old/$c $c; seqfs check --repair old/$c
      seqfs mount old/$c mnt; cat mnt/docs/*; rmdir mnt/docs || true; seqfs unmount mnt
    done
    seqfs mount -o ro old/pending mnt; cat mnt/docs/*; seqfs unmount mnt)sh"));
  CHECK_SAME(ReadFiles(scratch / "old"), frozen);
}

TEST_CASE("a writer of release 0.1.0 that is still running keeps others out") {
  for (const std::string name : kShapeNames) {
    INFO(name);
    const Scratch scratch;
    Store(scratch / name, {{"a", "1"}});
    {
      // That release showed itself with a read lock on the first byte of the container.
      const Descriptor held(open((scratch / name).c_str(), O_RDONLY | O_CLOEXEC));
      struct flock request{
          .l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = 0, .l_len = 1, .l_pid = 0};
      REQUIRE(fcntl(held.get(), F_OFD_SETLK, &request) == 0);
      CHECK_SAYS(MessageOf([&] { Store(scratch / name, {{"b", "2"}}); }), "is writing to it");
    }
    Store(scratch / name, {{"c", "3"}});
    CHECK_SAME(FilesIn(scratch / name), (Files{{"a", "1"}, {"c", "3"}}));
  }
}

// scripts/freeze-fixtures describes the cases.
TEST_CASE(
    "what a killed writer of any format has left is finished, or passed over once it is stale") {
  if (!HasHadoop()) return;
  const Files before{{"a", "old\n"}, {"kept", "kept\n"}, {"gone", "gone\n"}};
  const Files changed{{"a", "new\n"}, {"kept", "kept\n"}, {"z", "z\n"}};
  Files appended = before;
  appended["z"] = "z\n";
  for (const std::string format : {"1", "2", "2-later-files"}) {
    const Scratch frozen;
    REQUIRE_SUCCESS(Shell(frozen.path(), "tar -xf " SEQFS_SOURCE "/tests/fixtures/unfinished-" +
                                             format + ".tar.xz --no-same-owner"));
    size_t intents = 0;
    for (const DirectoryEntry& entry : LocalStorage()->List(frozen.path())) {
      const std::string& which = entry.name;
      for (const std::string name : kShapeNames) {
        if (which.starts_with("later-") || !fs::exists(frozen / JoinPath(which, name))) continue;
        INFO(format, " ", which, " ", name);
        const Layout layout = Layout::Discover(LocalStorage(), frozen / JoinPath(which, name));
        const bool has_intent =
            fs::exists(layout.Hidden(kIntentName)) || fs::exists(layout.MarkerPath());
        intents += has_intent ? 1 : 0;

        const Scratch alone;
        CopyOver(frozen / which, alone.path());
        Files files = LookAndAdd(alone.path(), name);
        const bool may_be_undone = which.starts_with("append") && !has_intent && files == before;
        if (!may_be_undone) CHECK_SAME(files, which.starts_with("append") ? appended : changed);

        // Format 1 does not remember the parts that it has retired.
        const Scratch overlaid;
        CopyOver(frozen / which, overlaid.path());
        const std::string later = frozen / ("later-" + which);
        CopyOver(later, overlaid.path());
        for (const DirectoryEntry& part : name == "folder" && format == "1"
                                              ? LocalStorage()->List(overlaid / name)
                                              : std::vector<DirectoryEntry>()) {
          const std::string path = JoinPath(name, part.name);
          if (part.name.starts_with("part-") && !fs::exists(JoinPath(later, path)))
            fs::remove_all(overlaid / path);
        }
        files["a"] = "newest\n";
        CHECK_SAME(LookAndAdd(overlaid.path(), name), files);
      }
    }
    CHECK(intents >= 20);
  }
}

struct Early {
  uint64_t known = 0;
  static void Fields(auto& self, auto& archive) { archive.Extensible(self.known); }
};

struct Late {
  uint64_t known = 0;
  std::string added = "default";
  static void Fields(auto& self, auto& archive) { archive.Extensible(self.known, self.added); }
};

TEST_CASE("a structure can gain a field without a new format") {
  const auto early = Unpack<std::pair<Early, uint64_t>>(Pack(Late{1, "new"}, 2));
  CHECK((early.first.known == 1 && early.second == 2));
  const auto late = Unpack<std::pair<Late, uint64_t>>(Pack(Early{1}, 2));
  CHECK((late.first.known == 1 && late.first.added == "default" && late.second == 2));
}

TEST_SUITE_END();

}  // namespace seqfs::test
