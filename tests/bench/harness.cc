#include <absl/algorithm/container.h>

#include <chrono>
#include <cmath>
#include <filesystem>
#include <fstream>

#include "container/base/fail.h"
#include "tests/bench/bench.h"
#include "tests/support/process.h"

namespace seqfs::bench {
namespace {

double Median(const std::vector<Sample>& samples, double Sample::* field) {
  std::vector<double> values;
  values.reserve(samples.size());
  for (const Sample& sample : samples) values.push_back(sample.*field);
  absl::c_sort(values);
  return values[values.size() / 2];
}

// Words of Zipf-like frequency, which compress about as prose and source code do.
class Prose {
 public:
  explicit Prose(test::Random& random) : random_(random), words_(4000) {
    for (std::string& word : words_) {
      for (uint64_t size = 2 + random.Below(8); size > 0; --size)
        word += static_cast<char>('a' + random.Below(26));
    }
  }

  std::string Make(size_t size) {
    std::string text;
    while (text.size() < size) {
      text += words_[static_cast<size_t>(
                         std::pow(4000.0, static_cast<double>(random_.Below(4096)) / 4096)) -
                     1];
      text += random_.OneIn(10) ? '\n' : ' ';
    }
    text.resize(size);
    return text;
  }

 private:
  test::Random& random_;
  std::vector<std::string> words_;
};

}  // namespace

bool Settings::Wants(const std::string& work) const {
  return works.empty() || absl::c_linear_search(works, work);
}

void Compare(const Settings& settings, const std::string& work,
             const std::vector<Candidate>& candidates) {
  std::vector<std::vector<Sample>> samples(candidates.size());
  for (int run = 0; run < settings.runs; ++run) {
    for (size_t i = 0; i < candidates.size(); ++i) {
      if (settings.only.empty() || absl::c_linear_search(settings.only, candidates[i].name)) {
        samples[i].push_back(candidates[i].run());
      }
    }
  }
  double ours = 0;
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (samples[i].empty()) continue;
    const double time = Median(samples[i], &Sample::milliseconds);
    const bool is_ours = candidates[i].role == Candidate::Role::kSeqfs;
    if (is_ours && ours == 0) ours = time;
    fmt::print("| {} | {} | {:.1f} | {:.0f} | {:.0f} | {} |\n", work, candidates[i].name, time,
               Median(samples[i], &Sample::cpu_milliseconds),
               Median(samples[i], &Sample::peak_mebibytes),
               is_ours || ours == 0 ? "" : fmt::format("{:.2f}x", time / ours));
  }
  std::fflush(stdout);
}

double Milliseconds(const std::function<void()>& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

std::string Run(const std::string& folder, const std::string& script) {
  test::Outcome outcome = test::Shell(folder, script);
  if (outcome.status != 0) Fail(EIO, "{}\n{}", script, outcome.err.substr(0, 2000));
  return std::move(outcome.out);
}

Sample TimeCommand(const std::string& folder, const std::string& command) {
  const double time =
      Milliseconds([&] { Run(folder, "env time -o usage -f '%U %S %M' " + command); });
  double user = 0;
  double system = 0;
  double peak = 0;
  std::ifstream(folder + "/usage") >> user >> system >> peak;
  return {time, 1000 * (user + system), peak / 1024};
}

bool IsInstalled(const std::string& program) {
  return test::Shell("/", "command -v " + program).status == 0;
}

void Settle(const Settings& settings) {
  sync();
  if (settings.cold) Run("/", "echo 3 > /proc/sys/vm/drop_caches");
}

std::string MakeProse(size_t size) {
  test::Random random(size);
  return Prose(random).Make(size);
}

SourceTree::SourceTree(const std::string& kind, size_t files) : name(kind) {
  test::Random random(files);
  Prose prose(random);
  std::mt19937_64 engine(files);
  std::lognormal_distribution<double> text_size(std::log(2048.0), 1.0);
  const auto write = [&](size_t i, size_t per_folder, const std::string& content) {
    test::WriteFile(scratch / fmt::format("source/d{:04}/file{:07}", i / per_folder, i), content);
  };
  if (kind == "real") {
    Run(scratch.path(), "cp -a /usr/include source; find source -type l -delete");
  } else if (kind == "images") {
    for (size_t i = 0; i < files / 20; ++i) write(i, 200, random.Noise(100'000));
  } else if (kind == "large") {
    write(0, 1, prose.Make(files * 8000));
  } else if (kind == "text" || kind == "flat") {
    for (size_t i = 0; i < files; ++i) {
      write(i, kind == "flat" ? files : 200, prose.Make(static_cast<size_t>(text_size(engine))));
    }
  } else {
    Fail(EINVAL, "no tree is called {}", kind);
  }
  const std::string root = scratch / "source/";
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
    if (entry.is_regular_file()) paths.push_back(entry.path().string().substr(root.size()));
  }
  absl::c_sort(paths);
  absl::c_shuffle(paths, engine);
}

}  // namespace seqfs::bench
