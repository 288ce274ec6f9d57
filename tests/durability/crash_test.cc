#include <fmt/format.h>

#include <algorithm>

#include "container/base/fail.h"
#include "container/check.h"
#include "container/core/core.h"
#include "tests/support/crash_storage.h"
#include "tests/support/library.h"
#include "tests/support/operations.h"

namespace seqfs::test {
namespace {

using Call = CrashStorage::Call;
using Disk = std::shared_ptr<CrashStorage>;

OpenOptions On(const Disk& disk, OpenOptions options = {}) {
  options.storage = disk;
  options.scan_cache = "";
  return options;
}

// What Hadoop is shown.
Files VisibleFiles(const CrashStorage& disk) {
  Files files = disk.AllFiles();
  std::erase_if(files, [](const auto& file) {
    return Contains(file.first, "/_") || Contains(file.first, "/.");
  });
  return files;
}

// The records of the parts, read without the catalog.
Files RecordsOn(const CrashStorage& disk, const std::string& path) {
  const auto bare = std::make_shared<CrashStorage>();
  for (const auto& [name, bytes] : VisibleFiles(disk)) {
    for (size_t slash = name.find('/', 1); slash != std::string::npos;
         slash = name.find('/', slash + 1)) {
      if (!bare->Stat(name.substr(0, slash))) bare->MakeDirectory(name.substr(0, slash), {0700});
    }
    bare->Create(name, {0600})->WriteAt(0, bytes);
  }
  return bare->Stat(path) ? FilesIn(path, On(bare)) : Files();
}

// Whether changes and syncs also come in the middle of folds and commits.
enum class Overlap { kNone, kSome };

// Writes, syncs, folds and commits, and knows at each moment which states a crash may leave.
class Workload {
 public:
  Workload(std::string path, uint64_t seed, Overlap overlap = Overlap::kSome)
      : path_(std::move(path)), seed_(seed), overlap_(overlap) {}

  const Disk disk = std::make_shared<CrashStorage>();
  size_t overlapping_changes = 0;

  void Run() {
    OpenOptions options = On(disk, Creating());
    options.create->compression = seed_ % 2 == 0 ? Compression::kRecord : Compression::kBlock;
    std::optional<ContainerSubject> subject;
    if (!Attempt([&] { subject.emplace(path_, options); })) return;
    is_created_ = true;
    Container& container = subject->container();
    if (overlap_ == Overlap::kSome) disk->before_sync = [&] { ChangeMeanwhile(*subject); };
    const absl::Cleanup end_overlap = [&] { disk->before_sync = nullptr; };
    for (int round = 0; round < 7; ++round) {
      // Rounds that only add reach appending in place and the merging of small parts.
      only_adds_ = round % 3 != 0;
      is_left_alone_ = round == 2 || round == 3;  // Such a commit leaves no journal.
      AddFile(*subject);
      for (int i = 0; !only_adds_ && i < 40; ++i) {
        if (!Apply(*subject, RandomOperation(random_, 400))) continue;
        if (random_.OneIn(12)) Attempt([&] { container.Fold(); });
      }
      const size_t covered = states_.size() - 1;
      if (round == 6) container.MarkFinishing();
      if (!Attempt([&] { round == 5 ? container.Compact() : container.Commit(); })) continue;
      last_committed_ = covered;
      oldest_allowed_ = std::max(oldest_allowed_, covered);
    }
  }

  // Empty if `image` holds an allowed state, and keeps it through recovery and a commit. The change
  // in progress may count; `later` is the run that knows what that one is.
  [[nodiscard]] std::string FaultOf(
      const Disk& image, const Workload& later, bool was_killed,
      const std::function<void(const Disk&)>& during_recovery = {}) const {
    const auto& all = later.states_;
    const auto first =
        all.begin() + static_cast<ptrdiff_t>(was_killed ? states_.size() - 1 : oldest_allowed_);
    const auto last =
        all.begin() + static_cast<ptrdiff_t>(std::min(states_.size() + 1, all.size()));
    try {
      if (!is_created_) Container(path_, On(image, Creating())).Commit();
      const Files before = image->AllFiles();
      const State seen = ContainerSubject(path_, On(image)).DescribeNames();
      if (image->AllFiles() != before) return "a reader has changed something";
      if (std::find(first, last, seen) == last)
        return "not a prefix: " + Difference(seen, states_.back());
      if (path_ == "/folder" && !image->Stat(JoinPath(path_, kMarkerName))) {
        const Files records = RecordsOn(*image, path_);
        if (std::none_of(all.begin() + static_cast<ptrdiff_t>(last_committed_), last,
                         [&](const State& state) { return RegularFilesOf(state) == records; })) {
          return "a job would read a mixture";
        }
      }

      image->before_change = [&](Call, const std::string&) {
        if (during_recovery) during_recovery(image);
        return true;
      };
      Container(path_, On(image, Writing())).Commit();
      image->before_change = nullptr;
      std::string faults = Difference(ContainerSubject(path_, On(image)).DescribeNames(), seen) +
                           Difference(RecordsOn(*image, path_), RegularFilesOf(seen));
      // A MapFile whose creation was cut short has no index until it has a record.
      if (Check(path_, On(image), [&](auto line) {
            faults += is_created_ ? line : "";
          }).has_uncommitted_changes) {
        faults += "not committed";
      }
      return faults;
    } catch (const Error& error) {
      return error.what();
    }
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  static bool Attempt(const std::function<void()>& action) { return ErrnoOf(action) == 0; }

  bool Apply(ContainerSubject& subject, const Operation& operation) {
    if (subject.Apply(operation) != 0) return false;
    states_.push_back(subject.DescribeNames());
    if (random_.OneIn(5) && Attempt([&] { subject.container().Sync(); })) {
      oldest_allowed_ = states_.size() - 1;
    }
    return true;
  }

  void AddFile(ContainerSubject& subject) {
    const std::string name = fmt::format("zz{:04}", states_.size());
    Apply(subject, {Operation::Kind::kCreate, name, "", 0, ""});
    Apply(subject, {Operation::Kind::kWrite, name, "", 0, random_.Text(300)});
  }

  // It runs inside a fold or commit, so a call that waited for that would never return.
  void ChangeMeanwhile(ContainerSubject& subject) {
    const TreeWriter& writer = Core::Of(subject.container()).writer();
    if (is_meanwhile_ || writer.state() != TreeWriter::State::kStoring) return;
    is_meanwhile_ = true;
    const absl::Cleanup end = [&] { is_meanwhile_ = false; };
    if (is_left_alone_ || !random_.OneIn(5)) return;
    REQUIRE_SAME(subject.DescribeNames(), states_.back());
    const size_t before = states_.size();
    if (only_adds_) AddFile(subject);
    for (int i = 0; !only_adds_ && i < 3; ++i) Apply(subject, RandomOperation(random_, 400));
    overlapping_changes += states_.size() - before;
  }

  std::string path_;
  uint64_t seed_;
  Overlap overlap_;
  Random random_{seed_};
  bool only_adds_ = false;
  bool is_left_alone_ = false;
  bool is_meanwhile_ = false;
  bool is_created_ = false;
  std::vector<State> states_{{}};
  size_t oldest_allowed_ = 0;
  size_t last_committed_ = 0;
};

void CheckHadoopAgrees(const Disk& image, const std::string& path) {
  const Scratch scratch;
  const Files visible = VisibleFiles(*image);
  for (const auto& [name, bytes] : visible) WriteFile(scratch.path() + name, bytes);
  if (!visible.empty())
    CHECK_SAME(FilesOf(HadoopScan(scratch.path() + path)), FilesIn(path, On(image)));
}

struct SweepResult {
  size_t states = 0;
  std::vector<std::string> faults;
};

// Cuts the power, and kills the process, before every call. `lets_through` can drop syncs.
SweepResult SweepCrashes(const std::string& path, uint64_t seed, bool is_thorough,
                         const std::function<bool(Call, const std::string&)>& lets_through) {
  Workload whole(path, seed);
  whole.Run();
  REQUIRE(whole.overlapping_changes >= 10);
  Workload workload(path, seed);
  Random random(seed);
  SweepResult result;
  const auto examine = [&](const Disk& image, bool was_killed,
                           const std::function<void(const Disk&)>& again) {
    ++result.states;
    const std::string fault = workload.FaultOf(image, whole, was_killed, again);
    if (!fault.empty()) result.faults.push_back(fmt::format("state {}: {}", result.states, fault));
    if (fault.empty() && is_thorough && result.states % 25 == 0)
      CheckHadoopAgrees(image, workload.path());
  };
  const std::function<void(const Disk&)> crash_again = [&](const Disk& image) {
    examine(image->AfterPowerCut(random), false, {});
  };
  workload.disk->before_change = [&](Call call, const std::string& target) {
    if (!result.faults.empty()) return true;
    examine(workload.disk->AfterPowerCut(random), false,
            is_thorough && random.OneIn(40) ? crash_again : nullptr);
    examine(workload.disk->AfterPowerCut(random), false, {});
    if (is_thorough)
      examine(workload.disk->AfterKill(), true, random.OneIn(40) ? crash_again : nullptr);
    return lets_through(call, target);
  };
  workload.Run();
  return result;
}

}  // namespace

TEST_SUITE_BEGIN("durability");

TEST_CASE("a crash at any step leaves a prefix that includes all that was synced") {
  if (!HasHadoop()) return;
#ifdef __SANITIZE_ADDRESS__
  constexpr uint64_t kSeeds = 1;
#else
  constexpr uint64_t kSeeds = 3;
#endif
  size_t states = 0;
  for (uint64_t seed = 1; seed <= kSeeds; ++seed) {
    for (const std::string name : kShapeNames) {
      const SweepResult result =
          SweepCrashes('/' + name, seed, true, [](auto&&...) { return true; });
      for (const std::string& fault : result.faults) FAIL_CHECK(name, ", seed ", seed, ", ", fault);
      states += result.states;
    }
  }
  MESSAGE(states, " crash states");
  CHECK(states >= kSeeds * 4000);
}

TEST_CASE("the sweep fails when any kind of sync is dropped") {
  const std::vector<std::pair<Call, std::string>> syncs{
      {Call::kSyncFile, "/journal"},      {Call::kSyncFile, "/data"},
      {Call::kSyncFile, "/journal-"},     {Call::kSyncFile, "/successor"},
      {Call::kSyncFile, "/index"},        {Call::kSyncFile, "/catalog-"},
      {Call::kSyncFile, "/manifest"},     {Call::kSyncFile, "/intent"},
      {Call::kSyncDirectory, "/staged-"}, {Call::kSyncDirectory, "/_seqfs"}};
  for (const auto& dropped : syncs) {
    const SweepResult result =
        SweepCrashes("/folder", 1, false, [&](Call call, const std::string& path) {
          return call != dropped.first || !Contains(path.substr(path.rfind('/')), dropped.second);
        });
    CHECK_MESSAGE(!result.faults.empty(), dropped.second);
  }
}

TEST_CASE("a failure of any call, once or for good, loses nothing that was acknowledged") {
  for (const std::string name : kShapeNames) {
    // A change that meets a full disk does wait for the fold, so it cannot be made inside one.
    for (const auto& [code, is_lasting] :
         {std::pair(ENOSPC, false), std::pair(ENOSPC, true), std::pair(EIO, false)}) {
      Random random(7);
      for (size_t failing = 0, calls = 1; failing < calls; ++failing) {
        Workload workload('/' + name, 4, code == ENOSPC ? Overlap::kNone : Overlap::kSome);
        calls = 0;
        workload.disk->before_change = [&, code = code, lasts = is_lasting](
                                           Call, const std::string& path) {
          const size_t call = calls++;
          if (call == failing || (lasts && call > failing)) FailSystem(path, "do that", code);
          return true;
        };
        workload.Run();
        INFO(name, ", call ", failing);
        REQUIRE(workload.FaultOf(workload.disk->AfterKill(), workload, true) == "");
        REQUIRE(workload.FaultOf(workload.disk->AfterPowerCut(random), workload, false) == "");
      }
    }
  }
}

TEST_CASE("after a failed fsync nothing more is acknowledged") {
  const auto disk = std::make_shared<CrashStorage>();
  Container container("/folder", On(disk, Creating()));
  Put(container, "first", "1");
  disk->before_change = [](Call call, const std::string& path) {
    if (call == Call::kSyncFile) FailSystem(path, "sync", EIO);
    return true;
  };
  CHECK(ErrnoOf([&] { container.Sync(); }) == EIO);
  disk->before_change = nullptr;
  CHECK(ErrnoOf([&] { container.Sync(); }) == EIO);
  CHECK(ErrnoOf([&] { Put(container, "second", "2"); }) == EIO);
  CHECK(ErrnoOf([&] { container.Unlink(kRootNode, "first"); }) == EIO);
  CHECK_SAME(FilesIn(container), (Files{{"first", "1"}}));
}

TEST_SUITE_END();

}  // namespace seqfs::test
