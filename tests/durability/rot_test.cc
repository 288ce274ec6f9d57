#include <algorithm>
#include <filesystem>

#include "container/check.h"
#include "tests/support/library.h"

namespace seqfs::test {
namespace {

namespace fs = std::filesystem;

Files SampleFiles(const std::string& directory, int count) {
  Random random(count);
  Files files;
  for (int i = 0; i < count; ++i)
    files[directory + '/' + std::to_string(i)] = random.Text(1 + random.Below(200));
  return files;
}

std::string Faults(const std::string& path) {
  std::string lines;
  Check(path, {}, [&](auto line) { lines.append(line).push_back('\n'); });
  return lines;
}

void RepairQuietly(const std::string& path) {
  Repair(path, {}, [](auto) {});
}

// Flips one byte at a time, all over one of the container's files. No byte may then be wrong, at
// most `most_lost` files may be lost, and a repair must save the rest.
void SweepRot(const Scratch& sound, const std::string& name, const std::string& victim,
              const Files& files, size_t most_lost, uint64_t flips) {
  const Files stored = ReadFiles(sound.path());
  const auto target = std::find_if(stored.begin(), stored.end(), [&](const auto& file) {
    return Contains(file.first + '$', victim);
  });
  REQUIRE(target != stored.end());
  Random random(flips);
  for (uint64_t flip = 0; flip < flips; ++flip) {
    const uint64_t offset = flip % 5 == 0 ? random.Below(130) : random.Below(target->second.size());
    INFO(name, ": ", target->first, " at ", offset);
    const Scratch scratch;
    const std::string path = scratch / name;
    WriteFiles(scratch.path(), stored);
    FlipByte(scratch / target->first, offset);

    const Files found = FilesIn(path);
    const std::string faults = Faults(path);
    Files readable;
    for (const auto& [file, content] : files) {
      const auto seen = found.find(file);
      if (seen != found.end() && seen->second == content) {
        readable[file] = content;
      } else {
        REQUIRE(faults != "");
        if (seen == found.end()) continue;
        REQUIRE(seen->second == kUnreadable);
        CHECK_SAYS(faults, "damaged file " + file + ':');
      }
    }
    REQUIRE(readable.size() + most_lost >= files.size());
    // What Hadoop would trip over, check must see.
    if (faults.empty() && flip % 4 == 0 && !Contains(victim, "journal"))
      CheckHadoopSees(path, files);

    RepairQuietly(path);
    REQUIRE(Faults(path) == "");
    Files repaired = FilesIn(path);
    if (flip % 10 == 0) CheckHadoopSees(path, repaired);
    std::erase_if(repaired, [](const auto& file) {
      return file.first.ends_with(".damaged") || file.first.starts_with("lost-");
    });
    REQUIRE_SAME(repaired, readable);
  }
}

}  // namespace

TEST_SUITE_BEGIN("rot");

TEST_CASE("rot in a part, an index, the catalog or the manifest never gives wrong bytes") {
  if (!HasHadoop()) return;
  const Files files = SampleFiles("d", 300);
  for (const std::string name : kShapeNames) {
    const Scratch sound;
    Store(sound / name, files);
    SweepRot(sound, name, name == "one.seq" ? "one.seq$" : "/data", files, 1, 40);
    if (name != "one.seq") SweepRot(sound, name, "/index", files, 0, 15);
    SweepRot(sound, name, "/catalog-", files, 0, 15);
    SweepRot(sound, name, "/manifest", files, 0, 10);
  }
}

TEST_CASE("rot in a block costs only that block") {
  if (!HasHadoop()) return;
  const Files files = SampleFiles("d", 1500);
  const Scratch sound;
  OpenOptions options = Creating();
  options.create->compression = Compression::kBlock;
  Store(sound / "folder", files, options);
  SweepRot(sound, "folder", "/data", files, 200, 25);
}

TEST_CASE("rot in the journal costs only the file that it touches") {
  if (!HasHadoop()) return;
  Files files = SampleFiles("old", 20);
  const Scratch sound;
  Store(sound / "folder", files);
  {
    Container container(sound / "folder", Writing());
    // Into a committed directory, since a lost directory takes its name with it.
    for (const auto& [path, content] : SampleFiles("old", 40))
      Put(container, path, files[path] = content);
    container.Sync();
  }
  SweepRot(sound, "folder", "/journal", files, 1, 120);
}

TEST_CASE("a journal whose start is lost is kept by a repair, with the parts that it had staged") {
  const Scratch scratch;
  Store(scratch / "c", {{"committed", "1"}});
  {
    Container container(scratch / "c", Writing());
    Put(container, "folded", "2");
    container.Fold();
  }
  const std::string journal = scratch / "c/_seqfs/journal";
  WriteFile(journal, std::string(ReadFile(journal).size(), '\0'));
  CHECK_SAYS(Faults(scratch / "c"), "journal: its start is damaged");
  RepairQuietly(scratch / "c");
  CHECK_SAME(FilesIn(scratch / "c"), (Files{{"committed", "1"}}));
  fs::rename(scratch / "c/_seqfs/kept", scratch / "kept");
  REQUIRE_SUCCESS(Shell(scratch.path(), "rm kept/*journal-*"));
  CHECK_SAME(FilesIn(scratch / "kept"), (Files{{"folded", "2"}}));
}

TEST_CASE("a large file loses only the damaged chunk, and the original is kept") {
  const Scratch scratch;
  const std::string content = Random(1).Noise(3 * kMiB);
  Store(scratch / "c", {{"big", content}, {"small", "s"}});
  const std::string data = scratch / "c/part-00000/data";
  FlipByte(data, 1100 * kKiB);
  const std::string damaged = ReadFile(data);
  {
    Container container(scratch / "c");
    const HeldNode big = FindPath(container, "big").value();
    std::string piece(4096, '\0');
    CHECK_SAYS(MessageOf([&] { container.Read(big.id(), 1100 * kKiB, piece); }),
               data + ": damaged at offset");
    container.Read(big.id(), 2 * kMiB + 1, piece);
    CHECK(piece == content.substr(2 * kMiB + 1, 4096));
  }
  RepairQuietly(scratch / "c");
  const std::string remains = std::string(content).replace(kMiB, 128 * kKiB, 128 * kKiB, '\0');
  CHECK_SAME(FilesIn(scratch / "c"), (Files{{"big.damaged", remains}, {"small", "s"}}));
  CHECK(ReadFile(scratch / "c/_seqfs/kept/part-00000-data") == damaged);
}

TEST_CASE("a commit does not copy damage, and loses nothing") {
  const Scratch scratch;
  const std::string path = scratch / "one.seq";
  Store(path, {{"a", Random(1).Noise(1000)}, {"b", "old"}});
  FlipByte(path, 600);
  const std::string damaged = ReadFile(path);
  CHECK(ErrnoOf([&] { Store(path, {{"b", "new"}}); }) == EIO);
  CHECK(ReadFile(path) == damaged);
  CHECK_SAME(FilesIn(path), (Files{{"a", kUnreadable}, {"b", "new"}}));
  RepairQuietly(path);
  CHECK_SAME(FilesIn(path), (Files{{"b", "new"}}));
}

TEST_CASE("a part of ours that was cut short gives EIO for what is missing") {
  const Scratch scratch;
  const std::string path = scratch / "one.seq";
  Store(path, {{"a", "kept"}, {"b", "cut off"}});
  fs::resize_file(path, fs::file_size(path) - 3);
  CHECK_SAME(FilesIn(path), (Files{{"a", "kept"}, {"b", kUnreadable}}));
  CHECK(ErrnoOf([&] { Store(path, {{"c", ""}}); }) == EROFS);
  RepairQuietly(path);
  CHECK(Faults(path) == "");
  CHECK_SAME(FilesIn(path), (Files{{"a", "kept"}}));
}

TEST_CASE("repair rebuilds a missing or torn index, and leaves the data alone") {
  if (!HasHadoop()) return;
  const Files files = SampleFiles("d", 500);
  for (const bool is_missing : {true, false}) {
    const Scratch scratch;
    HadoopWrite(scratch / "m", {.kind = "map"}, RecordsOf(files));
    const std::string data = ReadFile(scratch / "m/data");
    if (is_missing) {
      fs::remove(scratch / "m/index");
    } else {
      fs::resize_file(scratch / "m/index", 150);
    }
    CHECK_SAME(FilesIn(scratch / "m", {.index_threshold = 0}), files);
    CHECK_SAYS(Faults(scratch / "m"), "m/index: ");
    RepairQuietly(scratch / "m");
    CHECK(Faults(scratch / "m") == "");
    CHECK(ReadFile(scratch / "m/data") == data);
    CheckHadoopSees(scratch / "m", files);
  }
}

TEST_CASE("repair keeps the order of a MapFile that has its own") {
  if (!HasHadoop()) return;
  const Scratch scratch;
  Random random(1);
  Records records;
  for (const char* key : {"c", "b", "a"})
    records.emplace_back(AsText(key), AsBytes(random.Noise(1500 * kKiB)));
  HadoopWrite(scratch / "m", {.kind = "reversed"}, records);
  FlipByte(scratch / "m/data", 2000 * kKiB);
  RepairQuietly(scratch / "m");
  CHECK((HadoopScan(scratch / "m") == Records{records[0], records[2]}));
}

TEST_CASE("a foreign part is checked against its .crc file") {
  if (!HasHadoop()) return;
  const Scratch scratch;
  Random random(1);
  Files files{{"a", random.Noise(2000)}, {"b", random.Noise(2000)}, {"c", random.Noise(2000)}};
  HadoopWrite(scratch / "f.seq", {}, RecordsOf(files));
  FlipByte(scratch / "f.seq", 3100);
  files["b"] = kUnreadable;
  CHECK_SAME(FilesIn(scratch / "f.seq"), files);
  CHECK_SAYS(Faults(scratch / "f.seq"), "do not match the .crc file");
  RepairQuietly(scratch / "f.seq");
  files.erase("b");
  CheckHadoopSees(scratch / "f.seq", files);
}

TEST_SUITE_END();

}  // namespace seqfs::test
