// Removed means gone, and what is private stays so.

#include <lz4.h>

#include "container/format/sealed_file.h"
#include "container/storage/memory_file.h"
#include "tests/safety/safety_script.h"

namespace seqfs::test {
namespace {

// The files below `folder` that hold `text`, also inside the compressed pages of a catalog.
std::string FilesWith(const std::string& folder, const std::string& text) {
  std::string found;
  for (const auto& [path, bytes] : ReadFiles(folder)) {
    std::string plain = bytes;
    const MemoryFile file(bytes);
    SealedScanner pages(file, path);
    while (const auto page = Contains(path, "catalog-") ? pages.Next() : std::nullopt) {
      Input in(page->body);
      in.Size();
      std::string rows(in.Size(), '\0');
      const std::string_view stored = in.Take(in.remaining());
      LZ4_decompress_safe(stored.data(), rows.data(), static_cast<int>(stored.size()),
                          static_cast<int>(rows.size()));
      plain += rows;
    }
    if (Contains(plain, text)) found += path + ' ';
  }
  return found;
}

}  // namespace

TEST_SUITE_BEGIN("leaks");

TEST_CASE("no name and no link's target is left in the container once it is removed") {
  for (const std::string name : kShapeNames) {
    for (const bool folds : {false, true}) {
      INFO(name, " ", folds);
      const Scratch scratch;
      Files many;
      for (int i = 0; i < 2000; ++i) many["many/" + std::to_string(i)] = "x";
      many["many/secret-old"] = "x";
      Store(scratch / name, many);
      Container container(scratch / name, Writing());
      for (int i = 0; i < 100; ++i) Put(container, "second/" + std::to_string(i), "x");
      Put(container, "secret-folder/file", "x");
      container.Release(
          container.Create(kRootNode, "link", {.mode = S_IFLNK | 0777, .target = "secret-target"})
              .id);
      container.Commit();

      const auto remove = [&](const std::string& text, const std::function<void()>& change) {
        REQUIRE(FilesWith(scratch.path(), text) != "");
        change();
        if (folds) container.Fold();
        container.Commit();
        CHECK(FilesWith(scratch.path(), text) == "");
      };
      remove("secret-target", [&] {
        container.Unlink(kRootNode, "link");
        Put(container, "link", "now a file");
      });
      remove("secret-folder", [&] {
        container.Unlink(FindPath(container, "secret-folder").value().id(), "file");
        container.RemoveDirectory(kRootNode, "secret-folder");
      });
      remove("secret-old", [&] {
        container.Rename(FindPath(container, "many").value().id(), "secret-old", kRootNode,
                         "renamed");
      });
      CHECK(FilesIn(scratch / name).size() == 2102);
    }
  }
}

TEST_CASE("nor in the scan cache, under whichever path it was scanned") {
  if (!CanMount()) return;
  const Scratch scratch;
  WriteFile(scratch / "table/first/part",
            HandMade(RecordsOf({{"a", "1"}, {"secret", "2"}}), 9).bytes);
  WriteFile(scratch / "unrelated",
            HandMade(RecordsOf({{"other", "1"}}), 9).bytes.replace(75, 1, "x"));
  const std::string setting = "export XDG_CACHE_HOME=$PWD/cache\n";
  REQUIRE_SUCCESS(SafetyScript(
      scratch,
      setting + "for c in table table/first table/first/part unrelated; do seqfs ls $c; done"));
  REQUIRE(FilesWith(scratch / "cache", "secret") != "");
  REQUIRE_SUCCESS(SafetyScript(
      scratch,
      setting + "mv table/first moved; seqfs mount moved mnt; rm mnt/secret; seqfs unmount mnt"));
  CHECK(FilesWith(scratch.path(), "secret") == "");
  CHECK(FilesWith(scratch / "cache", "other") != "");
}

TEST_CASE("the hidden folder follows a chmod of its SequenceFile at the next write") {
  const Scratch scratch;
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    put c.seq a=1
    for write in 'put c.seq b=2' 'seqfs check --repair c.seq'; do
      chmod -R go+rX c.seq .c.seq.seqfs; seqfs check c.seq
      chmod 600 c.seq
      exits 3 seqfs check c.seq; grep 'users who may not read' out
      $write
      [[ -z $(find c.seq .c.seq.seqfs -perm /077) ]]; seqfs check c.seq
    done)sh"));
}

TEST_SUITE_END();

}  // namespace seqfs::test
