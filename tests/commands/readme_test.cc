#include <sstream>

#include "tests/support/mount.h"

namespace seqfs::test {

namespace {

void CheckSessionsOf(const std::string& page) {
  INFO(page);
  std::istringstream readme(ReadFile(SEQFS_SOURCE "/" + page));
  std::string script = "export LC_ALL=C\n";
  std::string shown;
  bool is_session = false;
  for (std::string line; std::getline(readme, line);) {
    if (line.starts_with("```")) {
      is_session = line == "```console";
    } else if (is_session) {
      (line.starts_with("$ ") ? script.append(line, 2) : shown.append(line)).push_back('\n');
    }
  }
  REQUIRE_FALSE(shown.empty());
  const Scratch scratch;
  const MountGuard guard(scratch / "mnt");
  const Outcome outcome = Shell(scratch.path(), script);
  CHECK(outcome.err == "");
  CHECK(outcome.out == shown);
}

}  // namespace

TEST_CASE("the manual's sessions print what it shows" * doctest::test_suite("manual")) {
  if (!CanMount()) return;
  for (const char* page : {"README.md", "docs/records.md"}) CheckSessionsOf(page);
}

}  // namespace seqfs::test
