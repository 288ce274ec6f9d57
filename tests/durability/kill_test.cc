#include <algorithm>
#include <chrono>
#include <csignal>
#include <future>
#include <thread>

#include "tests/support/library.h"
#include "tests/support/mount.h"

namespace seqfs::test {

TEST_SUITE_BEGIN("durability");

TEST_CASE("kill -9 while copying or committing loses no call that returned") {
  if (!CanMount() || !HasHadoop()) return;
  using std::chrono::microseconds;
  constexpr int kKillsPerShape = 36;
  int commits_cut_short = 0;
  for (const std::string name : kShapeNames) {
    const Scratch scratch;
    Random random(name.size());
    Files acknowledged;
    microseconds commit_time(0);
    for (int round = 0; round < kKillsPerShape; ++round) {
      INFO(name, ", round ", round);
      Mount mount(scratch / name, {"--create"});
      // Stops at the first failure. Returns the file that it was writing then.
      const auto copy = [&, own = Random(random.Below(1000))](int count) mutable -> std::string {
        for (int i = 0; i < count; ++i) {
          std::string path = std::to_string(own.Below(8)) + '/' + std::to_string(own.Below(40));
          const std::string content = own.Text(own.Below(20'000));
          try {
            WriteFile(mount / path, content);
          } catch (const std::exception&) {
            return path;
          }
          acknowledged[path] = content;
        }
        return {};
      };
      std::string in_flight;
      if (round % 2 == 1) {
        auto copying = std::async(std::launch::async, copy, INT32_MAX);
        std::this_thread::sleep_for(microseconds(random.Below(30'000)));
        mount.Kill();
        in_flight = copying.get();
      } else {
        auto copy_some = copy;
        // The kills are spread over the time that a commit takes on this machine.
        REQUIRE(copy_some(30) == "");
        const auto start = std::chrono::steady_clock::now();
        REQUIRE_SUCCESS(Seqfs({"commit", mount.path()}));
        commit_time =
            std::chrono::duration_cast<microseconds>(std::chrono::steady_clock::now() - start);
        REQUIRE(copy_some(30) == "");
        Process commit({SEQFS_PROGRAM, "commit", mount.path()});
        std::this_thread::sleep_for(microseconds(random.Below(commit_time.count())));
        commit.Signal(SIGSTOP);  // Or it would finish the commit itself.
        mount.Kill();
        commit.Signal(SIGKILL);
        commit.Wait();
        const Files left = ReadFiles(scratch.path());
        commits_cut_short += std::any_of(left.begin(), left.end(),
                                         [](const auto& file) {
                                           return Contains(file.first, "staged-") ||
                                                  Contains(file.first, "intent") ||
                                                  Contains(file.first, "in-progress");
                                         })
                                 ? 1
                                 : 0;
      }

      Files found = FilesIn(scratch / name);
      if (found.contains(in_flight)) acknowledged[in_flight] = found[in_flight];
      REQUIRE_SAME(found, acknowledged);
      if (round % 3 == 2) {  // Otherwise the next mount recovers.
        REQUIRE_SUCCESS(Seqfs({"unmount", mount.path()}));
        CheckHadoopSees(scratch / name, acknowledged);
      }
    }
    REQUIRE_SUCCESS(Seqfs({"check", scratch / name}));
  }
  MESSAGE((kKillsPerShape * kShapeNames.size()), " kills, ", commits_cut_short,
          " of them within a commit");
  CHECK(commits_cut_short > 0);
}

TEST_SUITE_END();

}  // namespace seqfs::test
