#include <nlohmann/json.hpp>

#include "tests/commands/toolbox_script.h"
#include "tests/support/library.h"

namespace seqfs::test {

TEST_SUITE_BEGIN("listing");

TEST_CASE("ls shows names, attributes and keys") {
  const Scratch scratch;
  const std::string odd = scratch / "odd.seq";
  const Records records{{AsText("/a//b"), AsBytes("12")},
                        {AsText("a/b"), AsBytes("3")},
                        {AsText("c\xff"), AsBytes("")}};
  WriteFile(odd, HandMade(records, 2).bytes);
  CHECK(Seqfs({"ls", odd}).out == "a\nc\xff\n");
  CHECK(Seqfs({"ls", odd, "/a/"}).out == "b\nb~2\n");
  CHECK(Seqfs({"ls", odd, "a/b"}).out == "a/b\n");
  CHECK(Seqfs({"ls", "-R", "--keys", odd}).out == "a\na/b\ta/b\na/b~2\t/a//b\nc\xff\tc\xff\n");
  CHECK(Seqfs({"cat", odd, "/a//b", "a/b", "a/b~2"}).out == "12312");
  CHECK(Seqfs({"ls", odd, "missing"}).status == 1);

  const auto listed = nlohmann::json::parse(Seqfs({"ls", "-R", "--keys", "--json", odd}).out);
  REQUIRE(listed.size() == 4);
  CHECK((listed[0]["type"] == "directory"));
  CHECK((listed[2]["key"] == "/a//b" && listed[2]["size"] == 2));
  CHECK((listed[3]["path_hex"] == "63ff"));

  REQUIRE_SUCCESS(ToolboxScript(scratch, R"sh(
    make_tree tree; touch tree/deep/er/{301..2500}; seqfs pack c tree
    [[ $(seqfs ls -l c one) == '-rwsr-x--x  2 '*' 4 2001-02-03 04:05 one' ]]
    [[ $(seqfs ls -l c deep/link) == l*'deep/link -> ../one' && $(seqfs ls c empty --json) == '[]' ]]
    diff <(seqfs ls c deep/er) <(LC_ALL=C ls tree/deep/er))sh"));
}

TEST_CASE("cat follows links only inside the container") {
  const Scratch scratch;
  REQUIRE_SUCCESS(ToolboxScript(scratch, R"sh(
    make_tree tree; echo secret >secret
    ln -s ../secret tree/up; ln -s "$PWD/secret" tree/absolute; ln -s loop tree/loop
    seqfs pack c tree
    seqfs cat c deep/large | cmp - tree/deep/large
    exits 1 seqfs cat c up absolute loop deep fifo missing deep/link
    [[ $(<out) == one && $(wc -l <err) == 6 ]])sh"));
}

TEST_CASE("info describes each shape") {
  const Scratch scratch;
  for (const std::string name : kShapeNames) {
    Store(scratch / name, {{"a/b", "123"}, {"c", "45"}});
    const auto info = nlohmann::json::parse(Seqfs({"info", scratch / name, "--json"}).out);
    const std::string input = scratch / name + (name == "one.map" ? "/data" : "");
    CHECK((info["spark_path"] == input));
    CHECK((info["files"] == 2 && info["directories"] == 1 && info["raw_size"] == 5));
    CHECK((info["parts"].size() == 1 && info["parts"][0]["records"] == 2));
    CHECK((info["codec"] == "snappy" && info["pending_changes"] == false));
    CHECK((info["metadata"]["seqfs.created"] == "true"));
    CHECK_SAYS(Seqfs({"info", scratch / name}).out, input + '\n');
  }
}

TEST_CASE("output is safe on a terminal, quiet on a closed pipe, and loud on a full disk") {
  const Scratch scratch;
  Store(scratch / "c", {{"a\x1b[2J", ""}, {"large", std::string(3 << 20, 'x')}});
  REQUIRE_SUCCESS(ToolboxScript(scratch, R"sh(
    script -qec 'seqfs ls --keys c; seqfs ls --json c' /dev/null </dev/null >shown
    grep -qF 'a\x1b[2J' shown; [[ $(<shown) != *$'\x1b'* ]]
    for action in - ''; do
      (trap "$action" PIPE; seqfs cat c large 2>err || true) | head -c 1 >out
      [[ $(<out) == x && ! -s err ]]
    done
    exits 1 sh -c 'seqfs ls c >/dev/full'; says 'No space')sh"));
}

TEST_SUITE_END();

}  // namespace seqfs::test
