// The library's calls for packing, extracting and converting, used as another program would.

#include <absl/cleanup/cleanup.h>
#include <sys/stat.h>

#include <chrono>
#include <clocale>
#include <filesystem>
#include <future>
#include <mutex>

#include "container/convert.h"
#include "container/extract.h"
#include "container/pack.h"
#include "tests/support/library.h"
#include "tests/support/process.h"

namespace seqfs::test {
namespace {

// Enough for each task to report several times.
Files TwentyMegabytes() {
  Random random(1);
  Files files;
  for (int i = 0; i < 20; ++i) files["d/" + std::to_string(i)] = random.Noise(1'000'000);
  return files;
}

// Records the reports of one task, and can cancel the call at the first of them.
class TaskWatcher {
 public:
  explicit TaskWatcher(std::string task) : task_(std::move(task)) {}

  TaskOptions Following() { return Options(false); }
  TaskOptions Cancelling() { return Options(true); }

  void CheckThatItAdvancedAndEnded() const {
    REQUIRE(reports_.size() > 2);
    CHECK(std::ranges::is_sorted(reports_, {}, &Report::done));
    CHECK(reports_.front().done < reports_.front().total);
    CHECK(reports_.back().done == reports_.back().total);
  }

 private:
  struct Report {
    uint64_t done;
    uint64_t total;
  };

  TaskOptions Options(bool cancels) {
    const auto note = [this, cancels](std::string_view task, uint64_t done, uint64_t total) {
      if (task != task_) return;
      const std::lock_guard lock(mutex_);
      reports_.push_back({done, total});
      if (cancels) cancellation_.Cancel();
    };
    return {note, &cancellation_};
  }

  const std::string task_;
  Cancellation cancellation_;
  std::mutex mutex_;
  std::vector<Report> reports_;
};

bool EndsCancelled(const std::function<void()>& call) {
  try {
    call();
    return false;
  } catch (const Error& error) {
    return error.kind() == ErrorKind::kCancelled;
  }
}

uint32_t ModeAt(const std::string& path) {
  return static_cast<uint32_t>(std::filesystem::status(path).permissions());
}

}  // namespace

TEST_SUITE_BEGIN("transfer");

TEST_CASE("PackFiles and ExtractFiles copy a tree, and report their progress") {
  const Scratch scratch;
  const Files files = TwentyMegabytes();
  WriteFiles(scratch / "tree", files);
  for (const std::string name : kShapeNames) {
    TaskWatcher packing("packing");
    const PackResult packed =
        PackFiles(scratch / name, {scratch / "tree"}, {.task = packing.Following()});
    CHECK(packed.is_committed);
    CHECK(packed.packed == files.size() + 1);
    CHECK(packed.failures == 0);
    CHECK_FALSE(HasUncommittedChanges(scratch / name));
    packing.CheckThatItAdvancedAndEnded();

    TaskWatcher extracting("extracting");
    Container container(scratch / name);
    const std::string out = scratch / (name + ".out");
    const ExtractResult result = ExtractFiles(container, out, {.task = extracting.Following()});
    CHECK(result.extracted == files.size());
    CHECK(result.failures == 0);
    CHECK_SAME(ReadFiles(out), files);
    extracting.CheckThatItAdvancedAndEnded();
  }
}

TEST_CASE("PackFiles reports a source that fails, and packs the others") {
  const Scratch scratch;
  WriteFile(scratch / "a", "1");
  std::vector<int> codes;
  int starts = 0;
  const PackOptions options{
      .on_failure = [&](const Error& error) { codes.push_back(error.code()); },
      .on_start = [&] { ++starts; }};

  CHECK_FALSE(PackFiles(scratch / "c", {scratch / "missing"}, options).is_committed);
  CHECK_FALSE(std::filesystem::exists(scratch / "c"));

  const PackResult result = PackFiles(scratch / "c", {scratch / "missing", scratch / "a"}, options);
  CHECK(result.packed == 1);
  CHECK(result.failures == 1);
  CHECK_SAME(FilesIn(scratch / "c"), (Files{{"a", "1"}}));
  CHECK(PackFiles(scratch / "c", {scratch / "a"}, options).is_committed);
  CHECK(codes == std::vector{ENOENT, ENOENT});
  CHECK(starts == 3);

  const LogCapture log;
  CHECK(PackFiles(scratch / "c", {scratch / "missing"}).failures == 1);
  CHECK_SAYS(log.text(), "missing: cannot pack");
}

TEST_CASE("a cancelled PackFiles adds nothing") {
  const Scratch scratch;
  WriteFiles(scratch / "tree", TwentyMegabytes());
  std::filesystem::create_directory(scratch / "place");
  const std::string container = scratch / "place/c";
  const auto pack = [&] {
    TaskWatcher watcher("packing");
    PackFiles(container, {scratch / "tree"}, {.task = watcher.Cancelling()});
  };
  CHECK(EndsCancelled(pack));
  CHECK(std::filesystem::is_empty(scratch / "place"));

  Store(container, {{"old", "1"}});
  CHECK(EndsCancelled(pack));
  CHECK_SAME(FilesIn(container), (Files{{"old", "1"}}));
  CHECK_FALSE(HasUncommittedChanges(container));
}

TEST_CASE("another thread can cancel a PackFiles that waits for a pipe") {
  using namespace std::chrono_literals;
  const Scratch scratch;
  REQUIRE(mkfifo((scratch / "pipe").c_str(), 0600) == 0);
  Cancellation cancellation;
  auto is_cancelled = std::async(std::launch::async, EndsCancelled, [&] {
    PackFiles(scratch / "c", {scratch / "pipe"}, {.task = {.cancellation = &cancellation}});
  });
  CHECK(is_cancelled.wait_for(300ms) == std::future_status::timeout);
  cancellation.Cancel();
  CHECK(is_cancelled.get());
  CHECK_FALSE(std::filesystem::exists(scratch / "c"));
}

TEST_CASE("PackFiles keeps the bytes of a tar's names in a program that uses UTF-8") {
  const Scratch scratch;
  const Files files{{"e\xcc\x81", "decomposed"}, {"\xc3\xa9", "composed"}};
  WriteFiles(scratch / "tree", files);
  REQUIRE_SUCCESS(Shell(scratch.path(), "LC_ALL=C.UTF-8 tar --format=pax -C tree -cf in.tar ."));
  const absl::Cleanup restore = [] { std::setlocale(LC_ALL, "C"); };
  if (!Needs(std::setlocale(LC_ALL, "C.UTF-8") != nullptr, "the locale C.UTF-8")) return;
  CHECK(PackFiles(scratch / "c", {scratch / "in.tar"}).failures == 0);
  CHECK_SAME(FilesIn(scratch / "c"), files);
}

TEST_CASE("ExtractFiles takes the chosen paths, and reports a file that is in the way") {
  const Scratch scratch;
  Store(scratch / "c", {{"a/1", "new"}, {"a/2", "new"}, {"b", "new"}});
  WriteFile(scratch / "out/a/1", "old");
  Container container(scratch / "c");
  std::vector<int> codes;
  ExtractOptions options{.paths = {"./a/", "a/2", "missing"},
                         .on_failure = [&](const Error& error) { codes.push_back(error.code()); }};
  const ExtractResult result = ExtractFiles(container, scratch / "out", options);
  CHECK(result.extracted == 1);
  CHECK(result.failures == 2);
  CHECK(codes == std::vector{ENOENT, EEXIST});
  CHECK_SAME(ReadFiles(scratch / "out"), (Files{{"a/1", "old"}, {"a/2", "new"}}));

  CHECK(ExtractFiles(container, scratch / "out", {.overwrite = true}).extracted == 3);
  CHECK_SAME(ReadFiles(scratch / "out"), FilesIn(container));
  CHECK(ErrnoOf([&] { ExtractFiles(container, scratch / "c/inside"); }) == EINVAL);
}

TEST_CASE("ExtractFiles gives exact modes without changing the umask") {
  const Scratch scratch;
  REQUIRE_SUCCESS(Shell(scratch.path(), R"sh(
    mkdir -p tree/d; echo >tree/d/file; mkfifo tree/fifo
    chmod 775 tree/d; chmod 666 tree/d/file; chmod 662 tree/fifo)sh"));
  PackFiles(scratch / "c", {scratch / "tree"});
  Container container(scratch / "c");
  const absl::Cleanup restore = [before = umask(077)] { umask(before); };
  mode_t mask_meanwhile = 0;
  const auto note_mask = [&](auto...) { mask_meanwhile = umask(077); };
  CHECK(ExtractFiles(container, scratch / "out", {.task = {note_mask}}).failures == 0);
  CHECK(mask_meanwhile == 077);
  CHECK(ModeAt(scratch / "out/d") == 0775);
  CHECK(ModeAt(scratch / "out/d/file") == 0666);
  CHECK(ModeAt(scratch / "out/fifo") == 0662);
}

TEST_CASE("a cancelled ExtractFiles leaves only whole files") {
  const Scratch scratch;
  const Files files = TwentyMegabytes();
  Store(scratch / "c", files);
  Container container(scratch / "c");
  TaskWatcher watcher("extracting");
  CHECK(EndsCancelled(
      [&] { ExtractFiles(container, scratch / "out", {.task = watcher.Cancelling()}); }));
  const Files found = ReadFiles(scratch / "out");
  CHECK_FALSE(found.empty());
  CHECK(std::ranges::includes(files, found));
}

TEST_CASE("Convert reports its progress, and leaves nothing if it is cancelled") {
  const Scratch scratch;
  const Files files = TwentyMegabytes();
  Store(scratch / "c", files);
  std::filesystem::create_directory(scratch / "place");
  const std::string copy = scratch / "place/copy.map";
  TaskWatcher cancelled("sorting");
  CHECK(EndsCancelled([&] { Convert(scratch / "c", copy, {}, cancelled.Cancelling()); }));
  CHECK(std::filesystem::is_empty(scratch / "place"));

  TaskWatcher followed("sorting");
  CHECK(Convert(scratch / "c", copy, {}, followed.Following()));
  followed.CheckThatItAdvancedAndEnded();
  CHECK_SAME(FilesIn(copy), files);
}

TEST_CASE("a file of another format gets one remedy, whatever its name") {
  const Scratch scratch;
  const auto refusal = [&](const std::string& content) {
    WriteFile(scratch / "a; b", content);
    return MessageOf([&] { const Container container(scratch / "a; b"); });
  };
  CHECK(refusal("plain text").ends_with("; name a SequenceFile, a MapFile or a folder of them"));
  CHECK(refusal("PAR1").ends_with("a Parquet file; read it with Spark or DuckDB"));
}

TEST_SUITE_END();

}  // namespace seqfs::test
