#include "tests/support/aftermath.h"

#include <filesystem>

#include "container/base/fail.h"
#include "container/check.h"
#include "container/convert.h"
#include "container/info.h"
#include "container/parts/layout.h"
#include "container/storage/memory_file.h"
#include "tests/support/library.h"
#include "tests/support/meddling.h"
#include "tests/support/process.h"

namespace seqfs::test {
namespace {

using Contents = std::set<std::string>;

OpenOptions Quickly(Access access = Access::kRead) {
  return {.access = access, .storage = LocalStorageWith([] {}), .scan_cache = ""};
}

std::multiset<std::string> AllContentsOf(const Files& files) {
  std::multiset<std::string> contents;
  for (const auto& file : files) contents.insert(file.second);
  return contents;
}

std::multiset<std::string> ContentsSeenByHadoop(const std::string& container) {
  std::multiset<std::string> contents;
  for (const auto& record : HadoopScan(container)) contents.insert(record.second.substr(4));
  return contents;
}

// The values in the parts below `folder`, each read by itself: those that Hadoop sees, and with
// `also_kept` those that have been set aside.
Contents StoredContents(const std::string& folder, bool also_kept) {
  Contents contents;
  for (const auto& [path, bytes] : ReadFiles(folder)) {
    const bool is_visible = !IsHiddenName(path) && !Contains(path, "/_") && !Contains(path, "/.");
    if (!(is_visible || (also_kept && Contains(path, "/kept/"))) || !bytes.starts_with("SEQ"))
      continue;
    const Header header = ReadHeader(MemoryFile(bytes));
    if (header.key_class != kTextClass || header.value_class != kBytesClass) continue;
    const Scratch scratch;
    WriteFile(scratch / "part", bytes);
    for (const auto& file : FilesIn(scratch / "part", Quickly())) contents.insert(file.second);
  }
  contents.erase("");
  return contents;
}

// What a reader is shown.
struct View {
  std::optional<State> state;  // Empty if it fails, or reports a fault.
  bool has_changes = false;
  std::string why_not;
};

View Look(const std::string& path) {
  const LogCapture log;
  View view;
  view.why_not = MessageOf([&] {
    ContainerSubject subject(path, Quickly());
    view.has_changes = Describe(subject.container()).has_uncommitted_changes;
    State state = subject.DescribeNames();
    if (!subject.container().MayLackFiles()) view.state = std::move(state);
  });
  if (view.why_not.empty()) view.why_not = log.text();
  return view;
}

class Judge {
 public:
  Judge(const Aftermath& aftermath, const History& history)
      : aftermath_(aftermath),
        history_(history),
        path_(JoinPath(aftermath.folder, aftermath.name)) {}

  void Run() {
    const Files before = ReadFiles(aftermath_.folder);
    view_ = Look(path_);
    JudgeView();
    JudgeReaders();
    if (ReadFiles(aftermath_.folder) != before) Fail(EINVAL, "a reader has changed something");

    // Changes that are shown may remove files when they are committed.
    if (!view_.has_changes) precious_ = StoredContents(aftermath_.folder, false);
    for (const auto& file : view_.state ? RegularFilesOf(*view_.state) : Files()) {
      if (!file.second.empty()) precious_.insert(file.second);
    }
    JudgeWriter("commit", {},
                [](const std::string& path) { Container(path, Quickly(Access::kWrite)).Commit(); });
    JudgeWriter("compact", {}, [](const std::string& path) {
      Container(path, Quickly(Access::kWrite)).Compact();
    });
    JudgeWriter("pack", {{"added", "new"}}, [](const std::string& path) {
      Container container(path, Quickly(Access::kBatch));
      container.Commit();
      Put(container, "added", "new");
      container.Commit();
    });
    JudgeWriter("repair", {},
                [](const std::string& path) { Repair(path, Quickly(), [](auto) {}); });
  }

 private:
  void JudgeView() const {
    if (aftermath_.exact && view_.state != aftermath_.exact) {
      Fail(EINVAL, "not the state that was copied: {}",
           view_.state ? Difference(*view_.state, *aftermath_.exact) : view_.why_not);
    }
    if (!view_.state && view_.why_not.empty()) Fail(EINVAL, "it fails, and does not say why");
    if (!view_.state || aftermath_.may_lack_files) return;
    const Files files = RegularFilesOf(*view_.state);
    if (history_.HasContents(files)) return;
    Fail(EINVAL, "a state that never was: {}", Difference(files, {}));
  }

  void JudgeReaders() const {
    const Scratch out;
    bool is_sound = false;
    std::ignore = ErrnoOf([&] {
      const CheckResult result = Check(path_, Quickly(), [](auto) {});
      is_sound = result.faults == 0 && !result.has_uncommitted_changes;
    });
    if (is_sound && !view_.state) Fail(EINVAL, "check finds it sound, but: {}", view_.why_not);
    if (!aftermath_.is_thorough) return;
    const Files shown = view_.state ? RegularFilesOf(*view_.state) : Files();
    if (is_sound && !shown.empty() && ContentsSeenByHadoop(path_) != AllContentsOf(shown)) {
      Fail(EINVAL, "check finds it sound, but Hadoop reads other files");
    }
    for (const std::string command : {"extract", "convert"}) {
      const Outcome outcome = Seqfs({command, path_, out / command});
      const bool is_right =
          outcome.status == 0
              ? view_.state && (command == "extract" ? ReadFiles(out / command)
                                                     : FilesIn(out / command)) == shown
              : outcome.status < 128 && !outcome.err.empty();
      if (!is_right) Fail(EINVAL, "{} exits with {}: {}", command, outcome.status, outcome.err);
    }
  }

  void JudgeWriter(const std::string& command, Files added,
                   const std::function<void(const std::string&)>& run) const {
    const Scratch scratch;
    CopyOver(aftermath_.folder, scratch.path());
    const std::string path = scratch / aftermath_.name;
    const std::string failure = MessageOf([&] { run(path); });
    if (aftermath_.exact && !failure.empty()) Fail(EINVAL, "{} fails: {}", command, failure);
    const View after = Look(path);
    Contents left = StoredContents(scratch.path(), true);
    for (const auto& file : after.state ? RegularFilesOf(*after.state) : Files())
      left.insert(file.second);
    if (!std::ranges::includes(left, precious_))
      Fail(EINVAL, "{} has destroyed a file; {}", command, failure);
    if (!failure.empty()) return;

    if (view_.state && command != "repair") {
      added.merge(RegularFilesOf(*view_.state));
      if (!after.state || RegularFilesOf(*after.state) != added) {
        Fail(EINVAL, "{} has changed what is shown: {}", command, after.why_not);
      }
    }
    if (command != "repair" && !aftermath_.exact) return;
    std::string faults;
    const CheckResult result = Check(path, Quickly(), [&](auto line) { faults += line; });
    if (!faults.empty() || result.has_uncommitted_changes)
      Fail(EINVAL, "not sound after {}: {}", command, faults);
  }

  const Aftermath& aftermath_;
  const History& history_;
  const std::string path_;
  View view_;
  Contents precious_;
};

}  // namespace

void History::Add(const State& state) { contents_.insert(AllContentsOf(RegularFilesOf(state))); }

bool History::HasContents(const Files& files) const {
  return contents_.contains(AllContentsOf(files));
}

std::string FaultOf(const Aftermath& aftermath, const History& history) {
  return MessageOf([&] { Judge(aftermath, history).Run(); });
}

}  // namespace seqfs::test
