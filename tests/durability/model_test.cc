#include <filesystem>
#include <future>

#include "container/check.h"
#include "tests/support/library.h"
#include "tests/support/mount.h"
#include "tests/support/operations.h"

namespace seqfs::test {

TEST_SUITE_BEGIN("model");

TEST_CASE("the library does what a plain directory does") {
  if (!HasHadoop()) return;
  for (uint64_t seed = 0; seed < 12; ++seed) {
    const Scratch scratch;
    const std::string path = scratch / kShapeNames.at(seed % 3);
    std::filesystem::create_directory(scratch / "plain");
    DirectorySubject plain(scratch / "plain");
    OpenOptions options = Creating();
    options.create = {static_cast<Compression>(seed / 3 % 3), std::nullopt, 64 * kKiB};
    if (seed >= 9) options.create = {Compression::kBlock, "zlib", std::nullopt};
    options.cache_size = 256 * kKiB;
    std::optional<ContainerSubject> subject(std::in_place, path, options);
    Random random(seed);
    for (int step = 0; step < 3000; ++step) {
      const Operation operation = RandomOperation(random, step < 400 ? 1300 * kKiB : 40 * kKiB);
      INFO("seed ", seed, ", step ", step, ": ", static_cast<int>(operation.kind), " ",
           operation.path, " ", operation.other_path);
      REQUIRE(subject->Apply(operation) == plain.Apply(operation));
      if (!random.OneIn(25)) continue;
      if (random.OneIn(3)) subject->container().Fold();
      if (random.OneIn(3)) subject->container().Commit();
      if (random.OneIn(5)) {
        plain.CloseFiles();
        subject.reset();
        subject.emplace(path, options);
      }
      if (random.OneIn(2)) REQUIRE_SAME(subject->Describe(), plain.Describe());
    }
    subject->container().Commit();
    subject.reset();
    CheckHadoopSees(path, RegularFilesOf(plain.Describe()));
    CHECK(Check(path, {}, [](auto line) { FAIL_CHECK(line); }).faults == 0);
  }
}

TEST_CASE("it does so while another thread folds and commits, and when some of those fail") {
  for (uint64_t seed = 0; seed < 6; ++seed) {
    const Scratch scratch;
    const std::string path = scratch / kShapeNames.at(seed % 3);
    std::filesystem::create_directory(scratch / "plain");
    DirectorySubject plain(scratch / "plain");
    // A failure while records are stored leaves frozen changes behind, to be joined with later
    // ones.
    std::atomic<bool> fails = false;
    OpenOptions options = Creating();
    options.create->part_size = 64 * kKiB;
    options.task.progress = [&](auto /*task*/, uint64_t done, uint64_t total) {
      if (done < total && fails) throw Error(EIO, "on purpose");
    };
    std::optional<ContainerSubject> subject(std::in_place, path, options);
    Container& container = subject->container();
    Random random(seed);
    size_t failures = 0;
    for (int round = 0; round < 60; ++round) {
      auto storing = std::async(std::launch::async, [&, commits = random.OneIn(3)] {
        return MessageOf([&] { commits ? container.Commit() : container.Fold(); });
      });
      for (int step = 0; step < 40; ++step) {
        const Operation operation = RandomOperation(random, 40 * kKiB);
        INFO("seed ", seed, ", round ", round, ", step ", step);
        REQUIRE(subject->Apply(operation) == plain.Apply(operation));
        if (step % 10 == 0) REQUIRE_SAME(subject->Describe(), plain.Describe());
      }
      const std::string failure = storing.get();
      REQUIRE((failure.empty() || (fails && failure == "on purpose")));
      failures += failure.empty() ? 0 : 1;
      fails = round % 6 >= 3 && round < 58;
    }
    CHECK(failures > 5);
    plain.CloseFiles();
    subject.emplace(path, Writing());
    REQUIRE_SAME(subject->Describe(), plain.Describe());
    subject->container().Commit();
    subject.reset();
    CHECK_SAME(FilesIn(path), RegularFilesOf(plain.Describe()));
    CHECK(Check(path, {}, [](auto line) { FAIL_CHECK(line); }).faults == 0);
  }
}

TEST_CASE("threads on a real mount get what plain directories give, through commits and remounts") {
  if (!CanMount() || !HasHadoop()) return;
  constexpr uint64_t kThreads = 4;
  for (const std::string name : kShapeNames) {
    const Scratch scratch;
    for (uint64_t round = 0; round < 3; ++round) {
      Mount mount(scratch / name, {"--create"});
      std::vector<std::future<std::string>> threads;
      threads.reserve(kThreads);
      for (uint64_t i = 0; i < kThreads; ++i) {
        threads.push_back(std::async(std::launch::async, [&, i]() -> std::string {
          const std::string own = std::to_string(i);
          std::filesystem::create_directories(scratch / ("plain/" + own));
          std::filesystem::create_directory(mount / own);
          DirectorySubject plain(scratch / ("plain/" + own));
          DirectorySubject mounted(mount / own);
          Random random(round * kThreads + i);
          std::string difference = Difference(mounted.Describe(), plain.Describe());
          for (int step = 1; step <= 1000 && difference.empty(); ++step) {
            const Operation operation = RandomOperation(random, 200 * kKiB);
            if (mounted.Apply(operation) != plain.Apply(operation))
              return "errno at step " + std::to_string(step);
            if (random.OneIn(300)) difference = Seqfs({"commit", mount.path()}).err;
            if (step % 100 == 0) difference += Difference(mounted.Describe(), plain.Describe());
          }
          return difference;
        }));
      }
      for (auto& thread : threads) CHECK(thread.get() == "");
      CHECK(mount.Unmount() == "");
    }
    CheckHadoopSees(scratch / name, ReadFiles(scratch / "plain"));
  }
}

TEST_CASE("reading threads see whole files while another folds and commits") {
  const Scratch scratch;
  Random random(1);
  Files files;
  for (int i = 0; i < 40; ++i) files["d/" + std::to_string(i)] = random.Text(random.Below(9000));
  Store(scratch / "folder", files);
  Container container(scratch / "folder", Writing());
  std::atomic<bool> is_done = false;
  const auto keep_reading = [&](bool reopens) {
    std::string difference;
    while (!is_done && difference.empty()) {
      Files found = reopens ? FilesIn(scratch / "folder") : FilesIn(container);
      found.erase("busy");
      difference = Difference(found, files);
    }
    return difference;
  };
  auto sharing = std::async(std::launch::async, keep_reading, false);
  auto reopening = std::async(std::launch::async, keep_reading, true);
  for (int i = 0; i < 30; ++i) {
    Put(container, "busy", random.Text(5000));
    container.Sync();
    if (i % 2 == 0) container.Fold();
    if (i % 3 == 0) container.Commit();
  }
  is_done = true;
  CHECK(sharing.get() == "");
  CHECK(reopening.get() == "");
}

TEST_SUITE_END();

}  // namespace seqfs::test
