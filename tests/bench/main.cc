#define DOCTEST_CONFIG_IMPLEMENT  // The test support refers to it.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <sched.h>

#include <CLI/CLI.hpp>
#include <filesystem>

#include "tests/bench/bench.h"
#include "tests/support/process.h"

int main(int argc, char** argv) try {
  using namespace seqfs::bench;
  Settings settings;
  CLI::App app("Compares seqfs with its peers. Run it as root, on an idle machine.");
  app.add_option("--trees", settings.trees, "text, real, images, flat, large")->delimiter(',');
  app.add_option(
         "--works", settings.works,
         "find, ls, tar-c, grep, cp-out, random-1, random-4, cp-in, tar-x, rsync, pack, "
         "extract, get, scan, foreign, scale; or, apart from those, text, load, first-rows; or "
         "stalls, soak; or remote or one of its halves, remote-one and remote-all")
      ->delimiter(',');
  app.add_option("--only", settings.only,
                 "The candidates to run, or the cases of stalls: snappy, bzip2, map, seq, append, "
                 "overwrite, growing, full, turns, change")
      ->delimiter(',');
  app.add_option("--tables", settings.tables,
                 "Of text and load: NONE, BLOCK-snappy, RECORD-zlib and so on")
      ->delimiter(',');
  app.add_option("--files", settings.files, "In a generated tree; a fifth as many are copied in");
  app.add_option("--runs", settings.runs, "Of each candidate");
  app.add_option("--scales", settings.scales, "Numbers of files, for scale")->delimiter(',');
  app.add_option("--remote-files", settings.remote_files, "In the container of remote-one");
  app.add_flag("--one-core", settings.one_core, "Run everything on one core");
  app.add_flag("--cold", settings.cold, "Empty the page cache before each run");
  app.add_flag("--quick", settings.quick,
               "A tenth of the sizes of text, load, stalls and soak, and of its time");
  app.add_option("--soak-seconds", settings.soak_seconds, "How long soak runs; 600 by default")
      ->check(CLI::PositiveNumber);
  app.add_option("--seed", settings.seed, "Of the changes that soak makes");
  std::string other_program;
  app.add_option("--seqfs", other_program, "Another seqfs program to mount and run commands with")
      ->check(CLI::ExistingFile);
  CLI11_PARSE(app, argc, argv);

  doctest::Context assertions;  // Of the test support. One that fails ends the run.
  assertions.setAsDefaultForAssertsOutOfTestCases();
  if (settings.one_core) {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(sched_getcpu(), &cores);
    sched_setaffinity(0, sizeof cores, &cores);
  }
  const seqfs::test::Scratch cache;
  setenv("XDG_CACHE_HOME", cache.path().c_str(), 1);
  const seqfs::test::Scratch programs;
  if (!other_program.empty()) {
    // Scripts find it on their PATH, so it needs the usual name.
    seqfs::test::Program() = programs / "seqfs";
    std::filesystem::create_symlink(std::filesystem::absolute(other_program), programs / "seqfs");
  }
  if (!settings.works.empty() && (settings.Wants("stalls") || settings.Wants("soak"))) {
    if (settings.quick && app.count("--soak-seconds") == 0) settings.soak_seconds /= 10;
    if (settings.Wants("stalls")) BenchStalls(settings);
    if (settings.Wants("soak")) BenchSoak(settings);
    return 0;
  }
  if (!settings.works.empty() && settings.works[0].starts_with("remote")) {
    if (app.count("--trees") == 0) settings.trees = {"text", "images"};
    if (app.count("--runs") == 0) settings.runs = 1;  // A run takes minutes.
    BenchRemote(settings);
    return 0;
  }
  fmt::print(
      "| Work | Candidate | ms | CPU ms | Peak MiB | seqfs is faster by "
      "|\n|---|---|---|---|---|---|\n");
  if (!settings.works.empty() &&
      (settings.Wants("text") || settings.Wants("load") || settings.Wants("first-rows"))) {
    BenchRecords(settings);
    return 0;
  }
  for (const std::string& kind : settings.trees) {
    if (settings.works == std::vector<std::string>{"scale"}) break;
    const SourceTree tree(kind, settings.files);
    BenchReading(settings, tree);
    BenchCommands(settings, tree);
    BenchAgainstHadoop(settings, tree);
    if (settings.Wants("cp-in") || settings.Wants("tar-x") || settings.Wants("rsync")) {
      BenchWriting(settings, SourceTree(kind, settings.files / 5));
    }
  }
  if (settings.Wants("scale")) BenchScale(settings);
  return 0;
} catch (const std::exception& failure) {
  fmt::print(stderr, "bench: {}\n", failure.what());
  return 1;
}
