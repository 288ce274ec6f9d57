#include <algorithm>

#include "container/catalog/sorter.h"
#include "container/catalog/table.h"
#include "container/storage/memory_file.h"
#include "tests/support/library.h"

namespace seqfs::test {

TEST_SUITE_BEGIN("catalog");

TEST_CASE("a table finds and lists what a map does") {
  for (const size_t count : {0, 1, 50, 30'000}) {
    Random random(count);
    Files rows;
    while (rows.size() < count)
      rows[random.Noise(random.OneIn(500) ? 9000 : random.Below(200))] = random.Text(40);
    TableWriter writer(std::make_shared<MemoryFile>(), false);
    for (const auto& [key, value] : rows) writer.Add(key, value);
    const auto table = writer.Finish("table", std::make_shared<Cache>(64 * kKiB));
    for (const auto& all : {table->All(), table->Salvage()}) {
      Files listed;
      while (all->Next()) listed.emplace(all->key(), all->value());
      CHECK_SAME(listed, rows);
    }
    for (int i = 0; i < 500; ++i) {
      const std::string key = random.Noise(3);
      const auto expected = rows.lower_bound(key);
      const auto cursor = table->From(key);
      REQUIRE(cursor->Next() == (expected != rows.end()));
      CHECK(table->Find(key).has_value() == rows.contains(key));
      if (expected == rows.end()) continue;
      CHECK(cursor->key() == expected->first);
      CHECK(table->Find(expected->first).value().value == expected->second);
    }
  }
}

TEST_CASE("the sorter is stable, also when it spills") {
  Random random(1);
  Sorter sorter;
  std::vector<std::pair<std::string, int>> expected;
  for (int i = 0; i < 60'000; ++i) {
    expected.emplace_back(random.Noise(1), i);
    sorter.Add(expected.back().first, AsInt(i) + std::string(1000, 'v'));
  }
  std::sort(expected.begin(), expected.end());
  std::vector<std::pair<std::string, int>> sorted;
  for (const auto rows = sorter.Finish(); rows->Next();)
    sorted.emplace_back(rows->key(), LoadU32(rows->value().data()));
  CHECK((sorted == expected));
}

TEST_CASE("a newer format version is refused by name") {
  const Scratch scratch;
  WriteFile(scratch / "c/_seqfs/manifest",
            EncodeHeader({.metadata = {{"seqfs.version", "3"}}, .marker = HandMade::kMarker}));
  CHECK_SAYS(MessageOf([&] { FilesIn(scratch / "c"); }), "manifest: has format version 3");
}

TEST_SUITE_END();

}  // namespace seqfs::test
