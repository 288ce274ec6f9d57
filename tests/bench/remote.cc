// Containers on a real HDFS and a real S3 server, behind a proxy that counts and delays.

#include <absl/algorithm/container.h>

#include <filesystem>

#include "container/base/fail.h"
#include "tests/bench/bench.h"
#include "tests/bench/proxy.h"
#include "tests/support/cluster.h"
#include "tests/support/library.h"
#include "tests/support/mount.h"

namespace seqfs::bench {
namespace {

namespace cluster = test::cluster;
using namespace std::chrono_literals;

struct Network {
  const char* name;
  std::chrono::milliseconds delay;
  double bits_per_second;
};

constexpr Network kLoopback{"no delay", 0ms, 0};
constexpr Network kDelayed{"20 ms", 20ms, 0};
constexpr Network kGigabit{"20 ms, 1 Gbit/s", 20ms, 1e9};

// A server as a client sees it through the proxy.
struct Service {
  std::string name;
  cluster::Server& server;
  Link& link;
  std::string url;       // Before a path, for seqfs.
  std::string download;  // Before a path, for curl.
  std::string download_query;
};

struct Cost {
  double milliseconds;
  uint64_t requests;
  uint64_t bytes;
};

Cost CostOf(const Link& link, const std::function<void()>& action) {
  const Cost before{0, link.requests(), link.bytes()};
  const double time = Milliseconds(action);
  return {time, link.requests() - before.requests, link.bytes() - before.bytes};
}

// The run with the median time. No run finds a scan that another has kept.
Cost MedianCost(const Settings& settings, const Link& link, const std::string& folder,
                const std::string& script, const std::string& before = "") {
  std::vector<Cost> costs;
  for (int run = 0; run < settings.runs; ++run) {
    Run(folder, "rm -rf \"${XDG_CACHE_HOME:?}/seqfs\"\n" + before);
    Settle(settings);
    costs.push_back(CostOf(link, [&] { Run(folder, script); }));
  }
  absl::c_sort(costs, [](const Cost& a, const Cost& b) { return a.milliseconds < b.milliseconds; });
  return costs[costs.size() / 2];
}

void PrintCost(const std::string& work, const std::string& candidate, const Cost& cost, double size,
               const std::string& remark = "") {
  fmt::print("| {} | {} | {:.0f} | {} | {:.2f} | {} |\n", work, candidate, cost.milliseconds,
             cost.requests, 100 * static_cast<double>(cost.bytes) / size, remark);
  std::fflush(stdout);
}

double StoredSize(const std::string& container) { return std::stod(Run(container, "du -sb")); }

std::string NumberedPath(size_t number) {
  return fmt::format("d{:04}/image-{:010}.jpg", number / 1000, number);
}

std::string NumberedContent(size_t number) { return test::Random(number).Noise(256); }

void StoreNumbered(const std::string& path, size_t files) {
  Container container(path, {.access = Access::kBatch, .create = CreateOptions{}});
  for (size_t number = 0; number < files; ++number) {
    test::Put(container, NumberedPath(number), NumberedContent(number));
    if (container.WantsFold()) container.Fold();
  }
  container.Commit();
}

void CountRandomFiles(const Settings& settings, const Service& service, const std::string& folder,
                      const std::string& name) {
  constexpr size_t kFurther = 200;
  test::Random random(1);
  const auto read_one = [&] {
    const size_t number = random.Below(settings.remote_files);
    if (test::ReadFile(folder + "/mnt/" + NumberedPath(number)) != NumberedContent(number)) {
      Fail(EIO, "{} is wrong", NumberedPath(number));
    }
  };
  const std::string work = fmt::format("{} {}", service.name, name);
  const double size = StoredSize(folder + '/' + name);
  service.link.Shape(kLoopback.delay, kLoopback.bits_per_second);
  const Cost first = CostOf(service.link, [&] {
    Run(folder, fmt::format("seqfs mount {}{} mnt", service.url, name));
    read_one();
  });
  PrintCost(work + ": mount and first file", "seqfs", first, size,
            fmt::format("of {} files, {:.0f} MB; parts: {}", settings.remote_files, size / 1e6,
                        std::stoi(Run(folder, "find " + name + " -name data | wc -l"))));
  uint64_t most = 0;
  const Cost further = CostOf(service.link, [&] {
    for (size_t i = 0; i < kFurther; ++i) {
      most = std::max(most, CostOf(service.link, read_one).requests);
    }
  });
  Run(folder, "seqfs unmount mnt");
  PrintCost(fmt::format("{}: {} more files", work, kFurther), "seqfs", further, size,
            fmt::format("{:.2f} requests a file, at most {}",
                        static_cast<double>(further.requests) / kFurther, most));
}

// Both go through WebHDFS, and the JVM has only the client's jars to open.
void RaceHadoop(const Settings& settings, const Service& service, const std::string& folder,
                const std::string& name) {
  const size_t number = settings.remote_files * 2 / 3;
  test::WriteFile(folder + "/expected", NumberedContent(number));
  const double size = StoredSize(folder + '/' + name);
  for (const Network& network : {kLoopback, kDelayed}) {
    service.link.Shape(network.delay, network.bits_per_second);
    const auto cost = [&](const std::string& script) {
      return MedianCost(
          settings, service.link, folder,
          fmt::format(fmt::runtime(script), service.url + name, NumberedPath(number)));
    };
    const Cost hadoop = cost(
        "java -cp \"$SEQFS_CLUSTER/classes:$SEQFS_JUDGE_CLASSPATH\" GetRecord {} {} | cmp "
        "expected");
    const Cost ours = cost("seqfs mount {} mnt; cat mnt/{} | cmp expected; seqfs unmount mnt");
    const std::string work = fmt::format("{} {}: one file, {}", service.name, name, network.name);
    PrintCost(work, "MapFile.Reader.get in a new JVM", hadoop, size);
    PrintCost(work, "mount, cat, unmount", ours, size,
              fmt::format("{:.1f}x as fast", hadoop.milliseconds / ours.milliseconds));
  }
}

void BenchOneFile(const Settings& settings, const std::vector<Service>& services) {
  const test::Scratch scratch;
  const test::MountGuard guard(scratch / "mnt");
  StoreNumbered(scratch / "cataloged", settings.remote_files);
  // Without seqfs's catalog they are like a job's output, with only their indexes to go by.
  Run(scratch.path(), R"(
    mkdir mnt
    seqfs convert --part-size 28M cataloged foreign; seqfs convert cataloged foreign.map
    rm -r foreign/_seqfs foreign.map/_seqfs)");
  for (const Service& service : services) {
    for (const std::string name : {"cataloged", "foreign", "foreign.map"}) {
      service.server.Put(scratch / name, name);
      CountRandomFiles(settings, service, scratch.path(), name);
      if (service.url.starts_with("webhdfs:")) RaceHadoop(settings, service, scratch.path(), name);
    }
  }
}

// Only the parts' data, one after another and to nowhere: the least that a download can be.
std::string DownloadCommand(const Service& service, const SourceTree& tree) {
  std::string command = "curl -fsSL";
  for (const auto& part : std::filesystem::directory_iterator(tree.scratch / "packed")) {
    if (!std::filesystem::exists(part.path() / "data")) continue;
    command += fmt::format(" -o /dev/null '{}{}/{}/data{}'", service.download, tree.name,
                           part.path().filename().string(), service.download_query);
  }
  return command;
}

void BenchEveryFile(const Settings& settings, const std::vector<Service>& services,
                    const SourceTree& tree) {
  const std::string& folder = tree.scratch.path();
  const test::MountGuard guard(folder + "/mnt");
  Run(folder, "mkdir mnt; seqfs pack packed source; tar c -C source . | wc -c > tar-size");
  const double size = StoredSize(folder + "/packed");
  std::map<std::string, std::string> scripts{
      {"check", "seqfs check {}"},
      {"extract", "seqfs extract {} out"},
      {"tar-c",
       "seqfs mount -o ro {} mnt; tar c -C mnt . | wc -c | cmp tar-size; seqfs unmount mnt"}};
  std::erase_if(scripts, [&](const auto& script) {
    return !settings.only.empty() && !absl::c_linear_search(settings.only, script.first);
  });
  const auto cost = [&](const std::string& name, const std::string& container) {
    const std::string script = fmt::format(fmt::runtime(scripts.at(name)), container);
    const Cost median = MedianCost(settings, services[0].link, folder, script, "rm -rf out");
    if (name == "extract") Run(folder, "diff -r source out");
    return median;
  };
  // No network can be faster than this.
  for (const auto& script : scripts) {
    PrintCost("local " + tree.name, script.first, cost(script.first, "packed"), size);
  }
  for (const Service& service : services) {
    service.server.Put(folder + "/packed", tree.name);
    for (const Network& network : {kLoopback, kDelayed, kGigabit}) {
      service.link.Shape(network.delay, network.bits_per_second);
      const std::string work =
          fmt::format("{} {}, {:.0f} MB, {}", service.name, tree.name, size / 1e6, network.name);
      const Cost plain = MedianCost(settings, service.link, folder, DownloadCommand(service, tree));
      PrintCost(work, "curl", plain, size);
      for (const auto& script : scripts) {
        const Cost ours = cost(script.first, service.url + tree.name);
        PrintCost(
            work, script.first, ours, size,
            fmt::format("{:.0f}% of curl's rate", 100 * plain.milliseconds / ours.milliseconds));
      }
    }
  }
}

}  // namespace

void BenchRemote(const Settings& settings) {
  cluster::Hdfs hdfs(cluster::Hdfs::Security::kSimple, 128 << 20, 1000);
  cluster::S3 s3(cluster::S3::Readers::kAnyone);  // For curl; seqfs signs all the same.
  Link link;
  const Proxy data_node(link, hdfs.Port("data"));
  const Proxy name_node(link, hdfs.Port("http"), &data_node);
  const Proxy gateway(link, s3.port());
  const std::string names = fmt::format("127.0.0.1:{}", name_node.port());
  const std::string endpoint = fmt::format("http://127.0.0.1:{}", gateway.port());
  const cluster::Client client(s3.Access(), {{"AWS_ENDPOINT_URL", endpoint}});
  const std::vector<Service> services{
      {"WebHDFS", hdfs, link, "webhdfs://" + names + '/', "http://" + names + "/webhdfs/v1/",
       "?op=OPEN"},
      {"S3", s3, link, s3.Url(""), fmt::format("{}/{}/", endpoint, cluster::S3::kBucket), ""}};

  fmt::print("| Work | Candidate | ms | Requests | % of bytes | |\n|---|---|---|---|---|---|\n");
  if (settings.Wants("remote") || settings.Wants("remote-one")) BenchOneFile(settings, services);
  if (!settings.Wants("remote") && !settings.Wants("remote-all")) return;
  for (const std::string& kind : settings.trees) {
    BenchEveryFile(settings, services, SourceTree(kind, settings.files));
  }
}

}  // namespace seqfs::bench
