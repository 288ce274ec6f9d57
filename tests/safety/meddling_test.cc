#include "tests/support/meddling.h"

#include <fmt/format.h>

#include <filesystem>

#include "container/check.h"
#include "container/journal/journal_chain.h"
#include "container/stage/stage.h"
#include "container/store/intent_reader.h"
#include "tests/support/aftermath.h"
#include "tests/support/library.h"

namespace seqfs::test {
namespace {

namespace fs = std::filesystem;

// Changes a copy after it has been made.
using Forgery = std::function<void(const Layout& copy)>;

// Writes, folds and commits, while somebody copies, moves, replaces and restores the container.
class Meddler {
 public:
  Meddler(std::string name, uint64_t seed, Forgery forge = {})
      : name_(std::move(name)), random_(seed), forge_(std::move(forge)) {}

  // Stops at the first fault, and returns it.
  std::string Run(int rounds) {
    fs::create_directory(home_);
    OpenWriter();
    for (int round = 0; round < rounds && fault_.empty(); ++round) {
      // Rounds that only add reach appending in place.
      const std::string added = fmt::format("zz{:03}", round);
      Apply({Operation::Kind::kCreate, added, "", 0, ""});
      Apply({Operation::Kind::kWrite, added, "", 0, random_.Text(200)});
      for (int i = 0; round % 3 != 2 && i < 25; ++i) Apply(RandomOperation(random_, 300));
      Settle([&] {
        random_.OneIn(6) ? writer_->container().Compact() : writer_->container().Commit();
      });
      // Only a copy of a container at rest leaves the journal of an older copy in place.
      for (int i = 0; i < 2; ++i) Meddle();
      if (is_disturbed_) Recover();
    }
    return fault_;
  }

  [[nodiscard]] size_t judged() const { return judged_; }

 private:
  struct Backup {
    std::string folder;
    // The line of history that all of it is from, with its hidden folder; else 0.
    uint64_t line = 0;
    bool was_interrupted = false;
  };

  [[nodiscard]] std::string Path() const { return JoinPath(home_, name_); }
  [[nodiscard]] Layout LayoutAt(const std::string& folder) const {
    return Layout::Discover(LocalStorage(), JoinPath(folder, name_));
  }

  void OpenWriter() {
    OpenOptions options = Creating();
    options.scan_cache = "";
    options.storage = LocalStorageWith([this] {
      if (writer_ && random_.OneIn(9)) Meddle();
    });
    writer_ = std::make_unique<ContainerSubject>(Path(), options);
    history_.Add(state_ = writer_->DescribeNames());
  }

  void Apply(const Operation& operation) {
    if (writer_->Apply(operation) != 0) return;
    const int error = ErrnoOf([&] { history_.Add(state_ = writer_->DescribeNames()); });
    if (error != 0 && !is_disturbed_) Note("a file cannot be read after a move");
    if (random_.OneIn(12)) Settle([&] { writer_->container().Sync(); });
    if (random_.OneIn(20)) Settle([&] { writer_->container().Fold(); });
    if (random_.OneIn(12)) Meddle();
  }

  // A move must not make a call fail. A removal must, if it came before the call.
  void Settle(const std::function<void()>& call) {
    const std::string failure = MessageOf(call);
    if (!failure.empty() && !is_disturbed_) Note("the writer fails: " + failure);
    if (newcomer_ && ReadFiles(newcomer_->first) != newcomer_->second)
      Note("a newcomer was touched");
  }

  void Note(const std::string& fault) {
    if (fault_.empty() && !fault.empty())
      fault_ =
          fmt::format("after {}: {}",
                      story_.substr(story_.size() - std::min<size_t>(story_.size(), 300)), fault);
  }

  void Judge(Aftermath aftermath) {
    aftermath.is_thorough = ++judged_ % 10 == 0 && !forge_;
    Note(FaultOf(aftermath, history_));
  }

  void Meddle() {
    if (!fault_.empty() || is_disturbed_) return;
    const uint64_t choice = random_.Below(40);
    if (choice == 0) return Restore();
    if (choice == 1) return RemoveHiddenFolder();
    if (choice < 5) return Move(choice == 2);
    CopyToBackup();
  }

  CopyMode RandomMode() { return {random_.OneIn(3), !random_.OneIn(3), random_.OneIn(2)}; }

  void Copy(const std::string& from, const std::string& to, const CopyMode& mode) {
    story_ +=
        fmt::format("{} to {}{}{}{}; ", NameOf(from), NameOf(to), mode.deletes ? ", deleting" : "",
                    mode.takes_hidden ? "" : ", not hidden", mode.skips ? ", interrupted" : "");
    CopyOver(from, to, mode);
  }

  void CopyToBackup() {
    Backup& backup = backups_.at(random_.Below(backups_.size()));
    CopyMode mode = RandomMode();
    if (random_.OneIn(8)) mode.skips = [this] { return random_.OneIn(4); };
    if (&backup == backups_.data()) mode = {.in_place = mode.in_place};  // A nightly rsync.
    if (random_.OneIn(10)) fs::remove_all(backup.folder);
    const bool is_whole = mode.takes_hidden && !mode.skips;
    const bool is_fresh = !fs::exists(backup.folder) || (mode.deletes && is_whole);
    backup.line = is_whole && (is_fresh || backup.line == line_) ? line_ : 0;
    backup.was_interrupted = mode.skips || (backup.was_interrupted && !is_fresh);
    Copy(home_, backup.folder, mode);
    if (!fs::exists(JoinPath(backup.folder, name_))) return;
    if (forge_) forge_(LayoutAt(backup.folder));
    Judge({backup.folder, name_, backup.line != 0 ? std::optional(state_) : std::nullopt,
           backup.was_interrupted && !fs::exists(LayoutAt(backup.folder).Hidden(kManifestName))});
  }

  // Half of the time another container takes the old path.
  void Move(bool is_replaced) {
    story_ += "move; ";
    const std::string old_home = std::exchange(home_, scratch_ / fmt::format("home-{}", ++moves_));
    fs::rename(old_home, home_);
    if (!is_replaced) return;
    fs::create_directory(old_home);
    Store(JoinPath(old_home, name_), {{"newcomer", "1"}});
    newcomer_.emplace(old_home, ReadFiles(old_home));
  }

  void Restore() {
    const Backup& backup = random_.Pick(backups_);
    if (!fs::exists(backup.folder) || backup.was_interrupted) return;
    Copy(backup.folder, home_, RandomMode());
    is_disturbed_ = true;
  }

  void RemoveHiddenFolder() {
    story_ += "remove the hidden folder; ";
    fs::remove_all(LayoutAt(home_).Hidden());
    is_disturbed_ = has_lost_hidden_folder_ = true;
  }

  // The writer has carried on for a while. Its user now repairs the container, and starts again.
  void Recover() {
    if (std::exchange(has_lost_hidden_folder_, false) &&
        ErrnoOf([&] { writer_->container().Sync(); }) == 0) {
      Note("a sync succeeds without the hidden folder");
    }
    writer_.reset();
    Judge({home_, name_});
    if (!MessageOf([&] { Repair(Path(), {.scan_cache = ""}, [](auto) {}); }).empty()) {
      fs::remove_all(home_);
      fs::create_directory(home_);
    }
    is_disturbed_ = false;
    ++line_;
    OpenWriter();
  }

  const Scratch scratch_;
  const std::string name_;
  Random random_;
  const Forgery forge_;
  std::string home_ = scratch_ / "home";
  std::array<Backup, 3> backups_{{{scratch_ / "A"}, {scratch_ / "B"}, {scratch_ / "C"}}};
  std::optional<std::pair<std::string, Files>> newcomer_;
  History history_;
  State state_;
  uint64_t line_ = 1;
  int moves_ = 0;
  size_t judged_ = 0;
  bool is_disturbed_ = false;  // The writer may fail, and has to be started again.
  bool has_lost_hidden_folder_ = false;
  std::string story_;
  std::string fault_;
  std::unique_ptr<ContainerSubject> writer_;
};

// Rewrites the copy's manifest, if it has one.
Forgery ForgeManifest(const std::function<void(const Layout&, Manifest&)>& change) {
  return [change](const Layout& copy) {
    const std::string path = copy.Hidden(kManifestName);
    auto manifest = ManifestIfSound(*copy.storage, path);
    const auto intent = FindIntent(copy);
    if (!manifest || (intent && intent->standing == FoundIntent::Standing::kInForce)) return;
    change(copy, *manifest);
    copy.storage->Remove(path);
    WriteManifest(copy, path, *manifest);
  };
}

}  // namespace

TEST_SUITE_BEGIN("meddling");

TEST_CASE("copies, moves and restores at any moment cost no committed byte and show no mixture") {
  if (!HasHadoop()) return;
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  constexpr uint64_t kSeeds = 1;
#else
  constexpr uint64_t kSeeds = 4;
#endif
  const char* chosen = std::getenv("SEQFS_MEDDLING_SEEDS");
  const uint64_t seeds = chosen != nullptr ? std::stoull(chosen) : kSeeds;
  size_t judged = 0;
  for (uint64_t seed = 1; seed <= seeds; ++seed) {
    for (const std::string name : kShapeNames) {
      Meddler meddler(name, seed);
      const std::string fault = meddler.Run(14);
      CHECK_MESSAGE(fault.empty(), name, ", seed ", seed, ", ", fault);
      judged += meddler.judged();
    }
  }
  MESSAGE(judged, " meddled states");
  CHECK(judged >= seeds * 100);
}

TEST_CASE("the meddling fails when a manifest's lineage cannot be relied on") {
  const Forgery trusts_any_journal = ForgeManifest([](const Layout& copy, Manifest& manifest) {
    const std::string path = copy.Hidden(kJournalName);
    if (!copy.storage->Stat(path)) return;
    manifest.lineage.commit = JournalChain(copy).manifest().lineage.commit;
  });
  const Forgery forgets_parts = ForgeManifest(
      [](const Layout&, Manifest& manifest) { manifest.lineage.retired_parts.clear(); });
  const Forgery forgets_runs =
      ForgeManifest([](const Layout&, Manifest& manifest) { manifest.lineage.runs.clear(); });
  for (const Forgery& forge : {trusts_any_journal, forgets_parts, forgets_runs}) {
    CHECK_SAYS(Meddler("folder", 1, forge).Run(60), "not the state that was copied");
  }
  // The rewriting itself does no harm.
  CHECK(Meddler("folder", 1, ForgeManifest([](auto&&...) {})).Run(4) == "");
}

TEST_SUITE_END();

}  // namespace seqfs::test
