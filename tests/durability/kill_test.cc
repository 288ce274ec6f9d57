#include <fcntl.h>
#include <sys/inotify.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <future>
#include <thread>

#include "tests/support/library.h"
#include "tests/support/mount.h"

namespace seqfs::test {
namespace {

// While the result is open, the first of `events` in or below `folder` kills `victim`. The kernel
// sends the signal within the call that causes the event, however busy the machine is.
Descriptor KillAt(uint32_t events, const std::string& folder, pid_t victim) {
  Descriptor watch(inotify_init1(IN_CLOEXEC));
  REQUIRE(inotify_add_watch(watch.get(), folder.c_str(), events) >= 0);
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_directory())
      REQUIRE(inotify_add_watch(watch.get(), entry.path().c_str(), events) >= 0);
  }
  REQUIRE(fcntl(watch.get(), F_SETOWN, victim) == 0);
  REQUIRE(fcntl(watch.get(), F_SETSIG, SIGKILL) == 0);
  REQUIRE(fcntl(watch.get(), F_SETFL, O_ASYNC) == 0);
  return watch;
}

// The command dies with the daemon, or it would finish the commit itself.
void KillCommitAt(uint32_t events, const std::string& folder, Mount& mount) {
  Process commit(
      {"sh", "-c", R"(read -r go && exec "$0" commit "$1")", SEQFS_PROGRAM, mount.path()});
  const Descriptor for_command = KillAt(events, folder, commit.id());
  const Descriptor for_daemon = KillAt(events, folder, mount.daemon().id());
  commit.Send("go\n");
  REQUIRE(commit.Wait().status == 128 + SIGKILL);
  REQUIRE(mount.daemon().Wait().status == 128 + SIGKILL);
}

}  // namespace

TEST_SUITE_BEGIN("durability");

TEST_CASE("kill -9 while copying or committing loses no call that returned") {
  if (!CanMount() || !HasHadoop()) return;
  using std::chrono::microseconds;
  constexpr int kKillsPerShape = 36;
  // Every commit does each of these in the container.
  constexpr std::array<uint32_t, 3> kSteps{IN_CREATE, IN_MOVED_TO, IN_DELETE};
  for (const std::string name : kShapeNames) {
    const Scratch scratch;
    Random random(name.size());
    Files acknowledged;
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
      } else if (auto copy_some = copy; round % 4 == 0) {
        REQUIRE(copy_some(30) == "");
        KillCommitAt(random.Pick(kSteps), scratch.path(), mount);
      } else {
        // These kills are spread over the time that a commit takes, and may come at any point.
        REQUIRE(copy_some(30) == "");
        const auto start = std::chrono::steady_clock::now();
        REQUIRE_SUCCESS(Seqfs({"commit", mount.path()}));
        const auto commit_time =
            std::chrono::duration_cast<microseconds>(std::chrono::steady_clock::now() - start);
        REQUIRE(copy_some(30) == "");
        Process commit({SEQFS_PROGRAM, "commit", mount.path()});
        std::this_thread::sleep_for(microseconds(random.Below(commit_time.count())));
        commit.Signal(SIGSTOP);  // Or it would finish the commit itself.
        mount.Kill();
        commit.Signal(SIGKILL);
        commit.Wait();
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
}

TEST_SUITE_END();

}  // namespace seqfs::test
