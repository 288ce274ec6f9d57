// What holds for a container on any real server.

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tests/cluster/servers.h"
#include "tests/support/library.h"
#include "tests/support/mount.h"

namespace seqfs::test::cluster {
namespace {

// Every name with its attributes, and every file's digest.
std::string DescribeTree(const std::string& folder) {
  const Outcome outcome = Shell(folder, R"(
    find . -mindepth 1 -printf '%p %y %m %U:%G %T@ %l\n' | sort
    find . -type f -printf '%p %n\n' -exec md5sum {} + | sort)");
  REQUIRE_SUCCESS(outcome);
  return outcome.out;
}

std::string PrintedBy(const std::vector<std::string>& arguments) {
  const Outcome outcome = Seqfs(arguments);
  REQUIRE_SUCCESS(outcome);
  CHECK(outcome.err == "");
  return outcome.out;
}

}  // namespace

TEST_SUITE("cluster" * doctest::skip()) {
  TEST_CASE("the servers listen on loopback only") {
    if (!IsAvailable()) return;
    CheckListensOnLoopback(SimpleHdfs().id());
    CheckListensOnLoopback(SecureHdfs().id());
    CheckListensOnLoopback(PrivateS3().id());
  }

  TEST_CASE("every command reads every shape from a server, with its attributes") {
    if (!IsAvailable() || !CanMount()) return;
    Server& server = EachServer();
    const Client client(server.Access());
    const Scratch scratch;
    Files files = NoiseFiles(1, "many/", 300, 5000);
    files["empty"] = "";
    files["deep/er/large"] = Random(2).Noise(3'000'000);
    WriteFiles(scratch / "tree", files);
    REQUIRE_SUCCESS(Shell(scratch / "tree", R"(
      mkdir -m 700 hollow ../packed; ln -s deep/er/large link; ln many/0001 hard; mkfifo pipe
      chmod 751 many/0002; touch -hd '2001-02-03 04:05:06.789' link many/0003 deep)"));
    files["hard"] = files["many/0001"];
    const std::string tree = DescribeTree(scratch / "tree");
    for (const std::string shape : kShapeNames) {
      REQUIRE_SUCCESS(Seqfs({"pack", scratch / ("packed/" + shape), scratch / "tree"}));
    }
    server.Put(scratch / "packed", "shapes");

    for (const std::string shape : kShapeNames) {
      INFO(shape);
      const std::string url = server.Url("shapes/" + shape);
      const std::string local = scratch / ("packed/" + shape);
      Mount mount(url);
      CHECK(DescribeTree(mount.path()) == tree);
      UnmountQuietly(mount);

      const std::string listing = PrintedBy({"ls", "-lR", local});
      CHECK(PrintedBy({"ls", "-lR", url}) == listing);
      CHECK((PrintedBy({"cat", url, "link", "many/0299"}) ==
             files["deep/er/large"] + files["many/0299"]));
      PrintedBy({"extract", url, scratch / ("out-" + shape)});
      CHECK(DescribeTree(scratch / ("out-" + shape)) == tree);
      CHECK_SAYS(PrintedBy({"check", url}), "sound");

      const auto info = nlohmann::json::parse(PrintedBy({"info", "--json", url}));
      const auto local_info = nlohmann::json::parse(PrintedBy({"info", "--json", local}));
      for (const std::string member :
           {"shape", "files", "directories", "raw_size", "stored_size"}) {
        CHECK_MESSAGE(info.at(member).dump() == local_info.at(member).dump(), member);
      }
      CHECK_SAYS(info.at("spark_path").get<std::string>(), "shapes/" + shape);

      const std::string copy = scratch / ("copy-" + shape);
      PrintedBy({"convert", url, copy, "--codec", "zlib"});
      CHECK(PrintedBy({"ls", "-lR", copy}) == listing);
      CHECK_SAME(FilesIn(copy), files);
    }
  }

  TEST_CASE("a path on a server is taken literally") {
    if (!IsAvailable()) return;
    Server& server = EachServer();
    const Client client(server.Access());
    for (const std::string name : kAwkwardNames) {
      INFO(name);
      const Scratch scratch;
      Store(scratch / "folder", {{"name", name}});
      server.Put(scratch / "folder", fmt::format("names/{0}/{0}", name));
      const std::string url = server.Url(fmt::format("names/{0}/{0}", name));
      if (url.starts_with("webhdfs:") && Contains(name, "?")) {
        // It starts the query, which could hold a misspelled token.
        CHECK_SAYS(Seqfs({"cat", url, "name"}).err, "?delegation=");
      } else {
        CHECK(PrintedBy({"cat", url, "name"}) == name);
      }
    }
  }

  TEST_CASE("all parts are found when a server lists them in pages") {
    if (!IsAvailable()) return;
    Server& server = EachServer();
    const Client client(server.Access());
    const Scratch scratch;
    const Files files = NoiseFiles(3, "file", server.PageSize() + 10, 20);
    for (const auto& [path, content] : files) {
      // The names come back to the server, to say where a page starts.
      WriteFile(scratch / ("job/part +%é&" + path),
                HandMade(RecordsOf({{path, content}}), 100).bytes);
    }
    server.Put(scratch / "job", "paged");
    PrintedBy({"extract", server.Url("paged"), scratch / "out"});
    CHECK_SAME(ReadFiles(scratch / "out"), files);
  }

  TEST_CASE("a part that is replaced on the server moves a mount to the new one, whole") {
    if (!IsAvailable() || !CanMount()) return;
    Server& server = EachServer();
    const Client client(server.Access());
    const Scratch scratch;
    // No checksums, and the same keys and layout: only the server can tell them apart.
    const Files files = NoiseFiles(4, "file", 400, 50'000);
    const Files others = NoiseFiles(5, "file", 400, 50'000);
    HandMade(RecordsOf(files), 1).WriteAsMapFile(scratch / "old", RecordsOf(files), 4);
    WriteFile(scratch / "new", HandMade(RecordsOf(others), 1).bytes);
    server.Put(scratch / "old", "replaced");

    Mount mount(server.Url("replaced"), {"-o", "cache_size=1m"});
    CHECK((ReadFile(mount / "file0000") == files.at("file0000")));
    server.Put(scratch / "new", "replaced/data");
    CHECK((ReadFile(mount / "file0200") == others.at("file0200")));
    for (size_t i = 0; i < files.size(); i += 37) {
      const std::string name = fmt::format("file{:04}", i);
      CHECK((ReadFile(mount / name) == others.at(name)));
    }
    mount.Unmount();
    CHECK((PrintedBy({"cat", server.Url("replaced"), "file0399"}) == others.at("file0399")));
  }

  TEST_CASE("what is missing on a server, and a write to it, are named as such") {
    if (!IsAvailable() || !CanMount()) return;
    Server& server = EachServer();
    const Client client(server.Access());
    const Scratch scratch;
    Store(scratch / "folder", {{"file", "content"}});
    server.Put(scratch / "folder", "fixed");
    const std::string url = server.Url("fixed");

    // A prefix of a name is not a folder.
    const Outcome missing = Seqfs({"ls", server.Url("fix")});
    CHECK(missing.status == 1);
    CHECK_SAYS(missing.err, "no such file");

    Mount mount(url);
    for (const char* change : {"echo new > new", "echo more >> file", "rm file", "chmod 0 file"}) {
      CHECK_SAYS(Shell(mount.path(), std::string("export LC_ALL=C; ") + change).err, "Read-only");
    }
    mount.Unmount();
    for (const Outcome& outcome : {Seqfs({"pack", url, scratch / "folder"}),
                                   Seqfs({"convert", scratch / "folder", server.Url("copy")})}) {
      CHECK(outcome.status != 0);
      CHECK_SAYS(outcome.err, "read-only");
    }
    CHECK(PrintedBy({"ls", url}) == "file\n");
  }
}

}  // namespace seqfs::test::cluster
