#include "tests/commands/toolbox_script.h"

namespace seqfs::test {

TEST_SUITE_BEGIN("manual");

TEST_CASE("every --help has examples, and the same options as the man page") {
  const Scratch scratch;
  WriteFile(scratch / "page", ReadFile(SEQFS_SOURCE "/man/seqfs.1"));
  REQUIRE_SUCCESS(ToolboxScript(scratch, R"sh(
    sed -i 's/\\-/-/g' page
    options() { { grep -oE -- '(^|[ ,])--?[a-zA-Z][a-z-]*' || true; } | tr -d ' ,' | sort; }
    seqfs --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]\+\).*/\1/p' >commands
    grep -qx extract commands
    diff commands <(sed -n 's/^\.SS //p' page)
    for command in $(<commands); do
      seqfs "$command" --help >help
      grep -A1 '^Examples:' help | grep -q "seqfs $command "
      grep -qF "\\fBseqfs $command\\fR" page
      diff <(sed -n '/^  -h,/d; s/^  \(-[^ ]*\).*/\1/p' help | options) \
           <(sed -n "/^\.SS $command\$/,/^\.S[SH]/{/^\.TP/{n;p}}" page | options) ||
        { echo "in $command"; false; }
    done)sh"));
}

TEST_CASE("a wrong command line exits with 2, and says where the help is") {
  for (const std::vector<std::string>& words : {std::vector<std::string>{"ls"},
                                                {"cat", "c"},
                                                {"pack", "c", "in", "--codec", "rar"},
                                                {"convert", "c", "d", "--part-size", "big"}}) {
    const Outcome outcome = Seqfs(words);
    CHECK(outcome.status == 2);
    CHECK(outcome.out.empty());
    CHECK_SAYS(outcome.err, "seqfs " + words[0] + " --help");
  }
}

TEST_SUITE_END();

}  // namespace seqfs::test
