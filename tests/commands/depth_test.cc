// Directories that nest deeply: the limit on new ones, and the old ones that are past it.

#include <fcntl.h>

#include "container/walk.h"
#include "tests/commands/toolbox_script.h"
#include "tests/support/library.h"
#include "tests/support/mount.h"

namespace seqfs::test {
namespace {

constexpr size_t kOldDepth = 10'000;

std::string Nested(size_t depth) {
  std::string path = "d";
  while (--depth > 0) path += "/d";
  return path;
}

// Makes the container "deep", in whose journal release 0.1.0 has left a file "f" below kOldDepth
// directories "d".
void UnpackDeepContainer(const Scratch& scratch) {
  REQUIRE_SUCCESS(Shell(scratch.path(), "tar --no-same-owner -xf " SEQFS_SOURCE
                                        "/tests/fixtures/deep-by-0.1.0.tar.xz"));
}

}  // namespace

TEST_SUITE_BEGIN("depth");

TEST_CASE("no directory is made or moved past the limit on depth") {
  const Scratch scratch;
  Container container(scratch / "c", Creating());
  Put(container, Nested(kMaxDepth) + "/f", "a file may lie in the deepest directory");
  Put(container, "two/levels/f", "");
  Put(container, "other/f", "");
  const auto at = [&](size_t depth) { return FindPath(container, Nested(depth)).value(); };
  for (const bool is_committed : {false, true}) {
    CAPTURE(is_committed);
    CHECK(ErrnoOf([&] { container.Create(at(kMaxDepth).id(), "x", {S_IFDIR | 0755}); }) ==
          ENAMETOOLONG);
    CHECK(ErrnoOf([&] { container.Rename(kRootNode, "two", at(kMaxDepth - 1).id(), "two"); }) ==
          ENAMETOOLONG);
    CHECK(ErrnoOf([&] {
            container.Rename(kRootNode, "d", FindPath(container, "other").value().id(), "d");
          }) == ENAMETOOLONG);
    container.Rename(kRootNode, "two", at(kMaxDepth - 2).id(), "two");
    container.Rename(at(kMaxDepth - 2).id(), "two", kRootNode, "two");
    container.Commit();
  }
  CHECK(Seqfs({"check", scratch / "c"}).status == 0);
}

TEST_CASE("pack names what lies past the limit on depth, and takes the rest") {
  const Scratch scratch;
  REQUIRE_SUCCESS(ToolboxScript(
      scratch, "limit=" + std::to_string(kMaxDepth) + " deep=" + Nested(kMaxDepth + 10) + R"sh(
    trap 'rm -rf tree' EXIT
    mkdir -p tree/$deep; echo top >tree/top; touch low
    tar -cf a.tar --transform "s,low,$deep/low," low -C tree top
    ulimit -Sn 1024
    for source in tree a.tar; do
      exits 1 seqfs pack $source.seq $source; says "at most $limit levels"
      [[ $(wc -l <err) == 1 && $(seqfs ls -R $source.seq | wc -l) == $((limit + 1)) ]]
    done)sh"));
}

TEST_CASE("a foreign key of 10,000 levels is served by every command") {
  const Scratch scratch;
  const Records records = RecordsOf({{Nested(kOldDepth) + "/f", "bottom"}});
  HandMade(records, 1).WriteAsMapFile(scratch / "map", records, 1);
  {
    Container indexed(scratch / "map", {.scan_cache = "", .index_threshold = 0});
    CHECK(FindKey(indexed, Nested(kOldDepth) + "/f").has_value());
  }
  REQUIRE_SUCCESS(ToolboxScript(scratch, "deep=" + Nested(kOldDepth) + R"sh(
    trap 'rm -rf all' EXIT
    ulimit -n 1024
    seqfs check map
    seqfs extract map all; [[ $(find all -type f -execdir cat {} +) == bottom ]]
    seqfs convert map copy.seq
    touch new; seqfs pack map new
    for name in map copy.seq; do [[ $(seqfs cat $name $deep/f) == bottom ]]; done)sh"));
}

TEST_SUITE_END();

// ThreadSanitizer leaves these out. Its own data does not fit their small stack, and it takes
// twenty minutes over their paths.
TEST_SUITE_BEGIN("old depth");

TEST_CASE("every command works on the 10,000 levels that release 0.1.0 could make") {
  const Scratch scratch;
  UnpackDeepContainer(scratch);
  REQUIRE_SUCCESS(ToolboxScript(scratch, "deep=" + Nested(kOldDepth) + R"sh(
    trap 'rm -rf all one' EXIT
    # With so little stack, anything that takes a frame for each level would crash.
    ulimit -s 512 -n 1024
    reads() { [[ $(seqfs cat $1 $deep/f) == bottom && $(seqfs ls -R $1 | wc -l) == 10001 ]]; }
    reads deep
    exits 4 seqfs check deep
    seqfs commit deep
    seqfs check deep
    seqfs convert deep copy.map
    reads copy.map
    seqfs extract deep all
    seqfs extract deep one $deep/f
    [[ $(find all one -name f -size 6c -printf '%d ') == '10001 10001 ' ]])sh"));
}

TEST_CASE("10,000 old levels can be changed, moved and removed through a mount") {
  if (!CanMount()) return;
  const Scratch scratch;
  UnpackDeepContainer(scratch);
  REQUIRE_SUCCESS(Seqfs({"commit", scratch / "deep"}));
  Mount mount(scratch / "deep");
  {
    Descriptor directory(open(mount.path().c_str(), O_PATH | O_CLOEXEC));
    for (size_t level = 0; level < kOldDepth; ++level) {
      directory = Descriptor(openat(directory.get(), "d", O_PATH | O_CLOEXEC));
    }
    REQUIRE(renameat(directory.get(), "f", directory.get(), "g") == 0);
    CHECK((mkdirat(directory.get(), "d", 0755) != 0 && errno == ENAMETOOLONG));
  }
  REQUIRE_SUCCESS(Shell(mount.path(), "mv d e; seqfs commit .; rm -r e"));
  mount.Unmount();
  CHECK(Seqfs({"ls", "-R", scratch / "deep"}).out.empty());
  CHECK(Seqfs({"check", scratch / "deep"}).status == 0);
}

TEST_SUITE_END();

}  // namespace seqfs::test
