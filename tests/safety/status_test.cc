// A status tells the truth.

#include <filesystem>
#include <future>

#include "container/check.h"
#include "tests/safety/safety_script.h"

namespace seqfs::test {

TEST_SUITE_BEGIN("status");

TEST_CASE("ls and info show what is left of a folder that lacks a part, and exit with 3") {
  const Scratch scratch;
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    put c a=1; put c b=2; rm -r c/part-00000
    exits 3 seqfs ls c; says 'part-00000/data: missing'; [[ $(<out) == b ]]
    exits 3 seqfs info c; grep 'files: *1' out
    exits 3 seqfs cat c a; exits 0 seqfs cat c b; exits 3 seqfs convert c new
    rm -r c/_seqfs; exits 3 seqfs ls c; says 'some are missing')sh"));
}

TEST_CASE("info gives each pair of classes, with a path that reads only those parts") {
  if (!HasHadoop()) return;
  const Scratch scratch;
  const Records numbers{{AsInt(1), AsText("one")}};
  HadoopWrite(scratch / "c/files-1", {}, RecordsOf({{"a", "1"}}));
  HadoopWrite(scratch / "c/files-2", {.kind = "map"}, RecordsOf({{"b", "2"}}));
  HadoopWrite(scratch / "c/numbers", {.key_class = "IntWritable", .value_class = "Text"}, numbers);
  REQUIRE_SUCCESS(SafetyScript(scratch, R"sh(
    seqfs info c | sed -n 's/^\(key class\|value class\|path for Spark\): *//p' >said
    io=org.apache.hadoop.io
    printf '%s\n' $io.Text $io.BytesWritable $PWD/c/files-1,$PWD/c/files-2/data \
      $io.IntWritable $io.Text $PWD/c/numbers | diff - said
    seqfs info c --json | grep -c '"spark_path"' | grep -x 3)sh"));
}

TEST_CASE("check finds a container sound while its writer commits in a loop") {
  for (const std::string name : kShapeNames) {
    const Scratch scratch;
    Container writer(scratch / name, Creating());
    Put(writer, "large", Random(1).Text(2 * kMiB));
    writer.Commit();
    std::atomic<bool> is_done = false;
    auto committing = std::async(std::launch::async, [&] {
      for (int i = 0; !is_done; ++i) {
        Put(writer, i % 2 == 0 ? "busy" : std::to_string(i % 20), std::to_string(i));
        writer.Commit();
      }
    });
    // Side by side, since each first waits a second for the writer to end.
    std::vector<std::future<std::string>> checks(12);
    for (auto& check : checks) {
      check = std::async(std::launch::async, [&] {
        std::string faults;
        const std::string failure =
            MessageOf([&] { Check(scratch / name, {}, [&](auto line) { faults += line; }); });
        return faults + failure;
      });
    }
    for (auto& check : checks) CHECK(check.get() == "");
    is_done = true;
    committing.get();
  }
}

TEST_CASE("the whole records of a cut file are served and committed, in spite of its .crc") {
  if (!CanMount() || !HasHadoop()) return;
  const Scratch scratch;
  Files files;
  for (int i = 100; i < 205; ++i) files[std::to_string(i)] = "value " + std::to_string(i);
  HadoopWrite(scratch / "f.seq", {}, RecordsOf(files));
  REQUIRE(std::filesystem::file_size(scratch / "f.seq") % 512 > 100);
  std::filesystem::resize_file(scratch / "f.seq",
                               std::filesystem::file_size(scratch / "f.seq") - 3);
  files.erase("204");
  Mount mount(scratch / "f.seq");
  CHECK_SAME(ReadFiles(mount.path()), files);
  WriteFile(mount / "new", files["new"] = "added");
  mount.Unmount();
  CheckHadoopSees(scratch / "f.seq", files);
}

TEST_SUITE_END();

}  // namespace seqfs::test
