// The cases of `stalls` that measure how long a caller has to wait.

#include <fcntl.h>

#include <filesystem>
#include <thread>

#include "container/base/fail.h"
#include "container/base/hash.h"
#include "tests/bench/probes.h"
#include "tests/bench/stalls.h"
#include "tests/bench/workload.h"
#include "tests/support/mount.h"

namespace seqfs::bench {
namespace {

using namespace std::chrono_literals;

// The journal size at which a mount starts to fold.
constexpr uint64_t kFoldSize = 256 * kMiB;

struct SlowestCalls {
  double write;
  double create;
  double list;
};

// Writes, creates and lists in a new folder at a modest pace. Each kind of call has a thread of its
// own, so that a stall of one kind cannot hide that of another.
class PacedCaller {
 public:
  explicit PacedCaller(std::string folder) : folder_(std::move(folder)) {
    for (size_t i = 0; i < kPlaces; ++i) {
      std::filesystem::create_directories(Directory(i));
      files_.emplace_back(fmt::format("{}/file{}", folder_, i), O_WRONLY | O_CREAT);
    }
  }

  void Start() {
    writer_.emplace(8ms, [this] { slowest_write_.Note(Milliseconds([&] { Write(); })); });
    creator_.emplace(20ms, [this] { slowest_create_.Note(Milliseconds([&] { Create(); })); });
    lister_.emplace(20ms, [this] { slowest_list_.Note(Milliseconds([&] { List(); })); });
  }

  SlowestCalls Stop() {
    for (auto* repeater : {&writer_, &creator_, &lister_}) repeater->value().Stop();
    return {slowest_write_.Take(), slowest_create_.Take(), slowest_list_.Take()};
  }

 private:
  // The calls go round this many files and directories, so that none of them grows large.
  static constexpr size_t kPlaces = 64;
  static constexpr size_t kWriteSize = 64 * kKiB;
  static constexpr size_t kWritesPerFile = 16;
  static constexpr size_t kCreatesPerDirectory = 50;

  [[nodiscard]] std::string Directory(size_t number) const {
    return fmt::format("{}/directory{}", folder_, number % kPlaces);
  }

  void Write() {
    files_[writes_ / kWritesPerFile % kPlaces].WriteAt(writes_ % kWritesPerFile * kWriteSize,
                                                       data_.Next(kWriteSize));
    ++writes_;
  }

  void Create() {
    const size_t number = creates_++;
    const OpenFile file(fmt::format("{}/{}", Directory(number / kCreatesPerDirectory), number),
                        O_WRONLY | O_CREAT | O_EXCL);
  }

  // The kernel cannot answer this from its cache, since the directory keeps changing.
  void List() const {
    for (const auto& entry :
         std::filesystem::directory_iterator(Directory(creates_ / kCreatesPerDirectory))) {
      std::ignore = entry.file_size();
    }
  }

  std::string folder_;
  DataPool data_ = DataPool::OfProse();
  std::vector<OpenFile> files_;
  size_t writes_ = 0;
  std::atomic<size_t> creates_ = 0;
  Peak slowest_write_;
  Peak slowest_create_;
  Peak slowest_list_;
  std::optional<Repeater> writer_;
  std::optional<Repeater> creator_;
  std::optional<Repeater> lister_;
};

// A fold has ended when the journals have shrunk.
void AwaitEndOfFold(const std::string& folder) {
  const Stopwatch waited;
  while (MeasureDisk(folder).journals > kFoldSize * 3 / 4) {
    if (waited.Seconds() > 300) Fail(ETIMEDOUT, "no fold has ended within five minutes");
    std::this_thread::sleep_for(20ms);
  }
}

// Reads the files 0 to `count` - 1 of a folder, `turn_size` bytes from each in turn. Returns a sum
// over their contents, or nothing if that takes more than a minute.
std::optional<uint64_t> ReadInTurns(const std::string& folder, size_t count, uint64_t file_size,
                                    uint64_t turn_size) {
  constexpr uint64_t kReadSize = 128 * kKiB;
  const Stopwatch elapsed;
  std::vector<OpenFile> files;
  files.reserve(count);
  for (size_t i = 0; i < count; ++i) files.emplace_back(fmt::format("{}/{}", folder, i), O_RDONLY);
  uint64_t sum = 0;
  for (uint64_t turn = 0; turn < file_size; turn += turn_size) {
    for (size_t i = 0; i < count; ++i) {
      for (uint64_t at = turn; at < turn + turn_size; at += kReadSize) {
        sum += Hash(files[i].ReadAt(at, kReadSize), at + i);
      }
      if (elapsed.Seconds() > 60) return std::nullopt;
    }
  }
  return sum;
}

}  // namespace

void BenchCallsDuringFoldAndCommit(const Settings& settings, const FoldCase& subject) {
  const test::Scratch store;
  const test::Scratch plain;
  test::Mount mount(store / subject.name, {"--create", "--codec", subject.codec});
  const uint64_t committed_size = settings.Scaled(subject.committed_size);
  DataPool::OfNoise().WriteFiles(mount / "committed", committed_size);
  RunSeqfs("commit", mount.path());

  const std::string title = fmt::format("{} of {} MB", subject.title, committed_size / kMB);
  PacedCaller on_mount(mount / "paced");
  PacedCaller on_plain(plain / "paced");
  const auto measure = [&](const std::string& event, const std::function<void()>& await_end) {
    on_mount.Start();
    on_plain.Start();
    const double duration = Milliseconds(await_end);
    std::this_thread::sleep_for(500ms);  // For what the daemon tidies up afterwards.
    const SlowestCalls ours = on_mount.Stop();
    const SlowestCalls floor = on_plain.Stop();
    const auto print = [&](const char* call, double SlowestCalls::* slowest) {
      PrintFigure(
          fmt::format("{}: slowest {} during {} ({:.1f} s)", title, call, event, duration / 1000),
          "ms", ours.*slowest, "plain directory", floor.*slowest);
    };
    print("write", &SlowestCalls::write);
    print("create", &SlowestCalls::create);
    print("`ls`", &SlowestCalls::list);
  };

  // The journal is filled at full speed almost to the brim, and the paced writer starts the fold.
  DataPool prose = DataPool::OfProse();
  prose.WriteFiles(mount / "folded", kFoldSize - 8 * kMiB);
  measure("a fold", [&] { AwaitEndOfFold(store.path()); });

  prose.WriteFiles(mount / "unfolded", settings.Scaled(50 * kMB));
  prose.WriteFile(mount / "committed/0", kMB);
  measure("a commit", [&] { RunSeqfs("commit", mount.path()); });
}

void BenchReadsDuringAppend(const Settings& settings) {
  constexpr uint64_t kFileSize = 100'000;
  constexpr uint64_t kFiles = 500;
  const test::Scratch store;
  const test::Scratch plain;
  test::Mount mount(store / "one.seq", {"--create"});
  DataPool noise = DataPool::OfNoise();
  noise.WriteFiles(mount / "old", kFiles * kFileSize, kFileSize);
  noise.WriteFiles(plain / "old", kFiles * kFileSize, kFileSize);
  RunSeqfs("commit", mount.path());
  const uint64_t appended_size = settings.Scaled(1000 * kMB);
  noise.WriteFiles(mount / "new", appended_size);

  // The plain files stay in the page cache, as the SequenceFile behind the mount does.
  const auto reader = [&](const std::string& folder, bool is_mount, Peak& slowest) {
    return [folder, is_mount, &slowest, random = test::Random(1)]() mutable {
      slowest.Note(Milliseconds([&] {
        const OpenFile file(fmt::format("{}/{}", folder, random.Below(kFiles)), O_RDONLY);
        if (is_mount) file.DropFromPageCache();
        if (file.ReadAt(0, kFileSize).size() != kFileSize) Fail(EIO, "a file has become shorter");
      }));
    };
  };
  Peak ours;
  Peak floor;
  Repeater on_mount(2ms, reader(mount / "old", true, ours));
  Repeater on_plain(2ms, reader(plain / "old", false, floor));
  const double duration = Milliseconds([&] { RunSeqfs("commit", mount.path()); });
  on_mount.Stop();
  on_plain.Stop();
  PrintFigure(fmt::format("slowest read while {} MB is appended to a .seq ({:.1f} s)",
                          appended_size / kMB, duration / 1000),
              "ms", ours.Take(), "plain directory", floor.Take());
}

void BenchReadsInTurns(const Settings& settings) {
  constexpr size_t kFiles = 20;
  // Only values above 1 MiB are streamed, so these cannot shrink as far as other sizes do.
  const uint64_t file_size = std::max(settings.Scaled(10 * kMB), 2 * kMB);
  const test::Scratch scratch;
  DataPool::OfProse().WriteFiles(scratch / "source", kFiles * file_size, file_size);
  Run(scratch.path(), "seqfs pack folder source --codec zlib");
  const auto expected = ReadInTurns(scratch / "source", kFiles, file_size, file_size);

  const auto time = [&](uint64_t turn_size) -> std::optional<double> {
    const test::Mount mount(scratch / "folder", {"-o", "ro"});
    const Stopwatch elapsed;
    const auto sum = ReadInTurns(mount.path(), kFiles, file_size, turn_size);
    if (!sum) return std::nullopt;
    if (sum != expected) Fail(EIO, "the mount has returned wrong bytes");
    return 1000 * elapsed.Seconds();
  };
  const std::string title =
      fmt::format("{} zlib files of {} MB in turns of 128 KiB", kFiles, file_size / kMB);
  const auto in_order = time(file_size);
  const auto in_turns = time(128 * kKiB);
  if (!in_order || !in_turns) return PrintResult(title, "unfinished after 60 s");
  PrintFigure(title, "ms", *in_turns, "in order", *in_order);
}

void BenchSmallChange(const Settings& settings) {
  const auto time_change = [](uint64_t folder_size) {
    const test::Scratch store;
    test::Mount mount(store / "folder", {"--create"});
    DataPool noise = DataPool::OfNoise();
    noise.WriteFiles(mount / "files", folder_size);
    // This name sorts among the first, so its part is a full one.
    noise.WriteFile(mount / "files/0-small", 1000);
    RunSeqfs("commit", mount.path());
    sync();
    return Milliseconds([&] {
      noise.WriteFile(mount / "files/0-small", 1000);
      RunSeqfs("commit", mount.path());
    });
  };
  const uint64_t size = settings.Scaled(10'000 * kMB);
  PrintFigure(fmt::format("change one small file in a folder of {} MB, and commit", size / kMB),
              "ms", time_change(size), "in a folder of 10 MB", time_change(10 * kMB));
}

}  // namespace seqfs::bench
