// Whether a writable mount and a refreshing reader stay right, and stay the same size, over time.

#include <absl/strings/str_join.h>

#include <array>
#include <thread>

#include "container/base/fail.h"
#include "tests/bench/bench.h"
#include "tests/bench/soak_reader.h"
#include "tests/bench/soak_writer.h"
#include "tests/support/mount.h"

namespace seqfs::bench {
namespace {

constexpr size_t kPeriods = 10;

// A figure that is printed for each period.
struct Column {
  std::string title;
  // Gives the figure for the period that has just ended.
  std::function<double()> take;
  // How far it may rise beyond half as much again as it was early on. Without one, it is not
  // judged.
  std::optional<double> slack{};
  std::vector<double> figures{};
};

// The peaks of both daemons' resources, sampled on a thread of its own.
class ResourceWatch {
 public:
  ResourceWatch(std::string store, pid_t writer, pid_t reader)
      : store_(std::move(store)), daemons_{writer, reader} {}

  // The writer's come first. Sizes are in MiB.
  std::array<Peak, 2> memory;
  std::array<Peak, 2> descriptors;
  Peak disk;
  Peak journals;

 private:
  void Sample() {
    for (size_t i = 0; i < daemons_.size(); ++i) {
      memory[i].Note(static_cast<double>(ResidentMemory(daemons_[i])) / kMiB);
      descriptors[i].Note(static_cast<double>(CountDescriptors(daemons_[i])));
    }
    const DiskUse use = MeasureDisk(store_, daemons_);
    disk.Note(static_cast<double>(use.others) / kMiB);
    journals.Note(static_cast<double>(use.journals) / kMiB);
  }

  std::string store_;
  std::vector<pid_t> daemons_;
  Repeater sampler_{std::chrono::milliseconds(50), [this] { Sample(); }};
};

std::vector<Column> SoakColumns(ResourceWatch& watch, SoakWriter& writer, SoakReader& reader) {
  const auto peak = [](Peak& source) { return [&source] { return source.Take(); }; };
  const auto count = [](const std::atomic<uint64_t>& source) {
    return [&source] { return static_cast<double>(source); };
  };
  return {{"Commits", count(writer.epoch)},
          {"Reader's commit", count(reader.epoch)},
          {"Files read", count(reader.files_read)},
          {"Writer MiB", peak(watch.memory[0]), 16},
          {"Reader MiB", peak(watch.memory[1]), 16},
          {"Writer descriptors", peak(watch.descriptors[0]), 8},
          {"Reader descriptors", peak(watch.descriptors[1]), 8},
          {"Disk MiB", peak(watch.disk), 32},
          {"Journals MiB", peak(watch.journals), 32},
          {"Writer's call ms", peak(writer.slowest_call), 100},
          {"Reader's call ms", peak(reader.slowest_call), 100},
          {"Plain call ms", peak(writer.slowest_plain_call)},
          {"fsync ms", peak(writer.slowest_sync)},
          {"Commit ms", peak(writer.slowest_commit)}};
}

void PrintSoakHeader(const std::vector<Column>& columns) {
  std::string rule = "|---|";
  fmt::print("| Seconds |");
  for (const Column& column : columns) {
    fmt::print(" {} |", column.title);
    rule += "---|";
  }
  fmt::print("\n{}\n", rule);
}

void EndPeriod(double seconds, std::vector<Column>& columns) {
  fmt::print("| {:.0f} |", seconds);
  for (Column& column : columns)
    fmt::print(" {:.0f} |", column.figures.emplace_back(column.take()));
  fmt::print("\n");
  std::fflush(stdout);
}

// Compares the median of the last three periods with the peak of the first half, so that one hiccup
// of the machine does not count as growth.
void NoteGrowth(const Column& column, std::vector<std::string>& faults) {
  if (!column.slack) return;
  const double early = std::ranges::max(std::span(column.figures).first(kPeriods / 2));
  std::vector<double> last(column.figures.end() - 3, column.figures.end());
  std::ranges::sort(last);
  if (last[1] > 1.5 * early + *column.slack) {
    faults.push_back(
        fmt::format("'{}' has grown from {:.0f} to {:.0f}", column.title, early, last[1]));
  }
}

void NoteDifference(const std::string& plain, const std::string& mount, std::string_view title,
                    std::vector<std::string>& faults) {
  const test::Outcome diff = test::Process({"diff", "-rq", plain, mount}).Wait();
  if (diff.status == 0) return;
  faults.push_back(fmt::format("the {} mount differs from the plain directory:\n{}", title,
                               (diff.out + diff.err).substr(0, 1000)));
}

}  // namespace

void BenchSoak(const Settings& settings) {
  const test::Scratch store;
  const test::Scratch plain;
  test::Mount writable(store / "folder", {"--create"});
  SoakWriter writer(writable.path(), plain.path(), settings.Scaled(200 * kMiB), settings.seed);
  test::Mount read_only(store / "folder", {"-o", "ro,refresh=1"});
  SoakReader reader(read_only.path(), writer.ledger);
  std::vector<std::string> faults;
  {
    ResourceWatch watch(store.path(), writable.daemon().id(), read_only.daemon().id());
    std::vector<Column> columns = SoakColumns(watch, writer, reader);
    PrintSoakHeader(columns);
    Repeater reading(std::chrono::milliseconds(50), [&] { reader.ReadNextDirectory(); });
    const Stopwatch elapsed;
    uint64_t epoch_at_half = 0;
    for (size_t period = 1; period <= kPeriods; ++period) {
      while (elapsed.Seconds() < settings.soak_seconds * static_cast<double>(period) / kPeriods) {
        writer.Step();
        if (reading.HasFailed()) reading.Stop();
      }
      EndPeriod(elapsed.Seconds(), columns);
      if (period == kPeriods / 2) epoch_at_half = writer.epoch;
    }
    reading.Stop();

    // The newest commit may be under way, and the one before it may have ended within the second.
    if (reader.epoch + 2 < writer.epoch)
      faults.emplace_back("the read-only mount has fallen behind");
    if (epoch_at_half > 2 * SoakWriter::kCommitsPerCycle) {
      for (const Column& column : columns) NoteGrowth(column, faults);
    } else {
      fmt::print(
          "\nGrowth is not judged: the first half has had fewer than two folds and their "
          "commits.\n");
    }
  }
  writer.Finish();
  NoteDifference(plain.path(), writable.path(), "writable", faults);
  RunSeqfs("refresh", read_only.path());
  NoteDifference(plain.path(), read_only.path(), "read-only", faults);
  RunSeqfs("unmount", read_only.path());
  RunSeqfs("unmount", writable.path());
  RunSeqfs("check", store / "folder");
  if (!faults.empty()) Fail(EIO, "{}", absl::StrJoin(faults, "\n"));
  fmt::print("\nBoth mounts match the plain directory.\n");
}

}  // namespace seqfs::bench
