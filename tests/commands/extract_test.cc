#include "tests/commands/toolbox_script.h"
#include "tests/support/library.h"

namespace seqfs::test {

TEST_SUITE_BEGIN("extract");

TEST_CASE("extract takes paths, and overwrites only if asked") {
  const Scratch scratch;
  Store(scratch / "c", {{"a/b/c", "1"}, {"a/d", "2"}, {"a-e", "3"}, {"f", "4"}});
  REQUIRE_SUCCESS(ToolboxScript(scratch, R"sh(
    seqfs extract c new/some /a/b/ a/b/c f f
    [[ $(cd new/some && find . -type f | sort | xargs) == './a/b/c ./f' ]]
    exits 1 seqfs extract c other missing a-e; says 'missing: not in the container'
    [[ $(<other/a-e) == 3 ]]

    echo mine >new/some/f
    exits 1 seqfs extract c new/some; says 'new/some/f: already exists; --overwrite'
    [[ $(<new/some/f) == mine && $(<new/some/a/d) == 2 ]]
    seqfs extract c new/some --overwrite
    [[ $(<new/some/f) == 4 && $(find new/some -type f | wc -l) == 4 ]]
    exits 1 seqfs extract c c/inside; says 'part of the container')sh"));
}

TEST_CASE("extract writes nothing outside its folder") {
  const Scratch scratch;
  const Records records =
      RecordsOf({{"../up", "1"}, {scratch / "absolute", "2"}, {"dir/file", "3"}, {"file", "4"}});
  WriteFile(scratch / "odd.seq", HandMade(records, 2).bytes);
  REQUIRE_SUCCESS(ToolboxScript(scratch, R"sh(
    mkdir -p outside in/to; echo precious >outside/file
    ln -s ../../outside in/to/dir; ln -s ../../outside/file in/to/file
    exits 1 seqfs extract odd.seq in/to; says in/to/dir; says in/to/file
    seqfs extract odd.seq in/to --overwrite
    [[ $(ls outside) == file && $(<outside/file) == precious && $(ls in) == to && ! -e absolute ]]
    [[ $(cat in/to/{%2E%2E/up,"$PWD/absolute",dir/file,file}) == 1234 ]])sh"));
}

TEST_CASE("a damaged file is named, and replaces nothing") {
  const Scratch scratch;
  const std::string noise = Random(1).Noise(5000);
  Store(scratch / "c.seq", {{"bad", noise}, {"good", "fine"}},
        {.access = Access::kWrite, .create = CreateOptions{.compression = Compression::kNone}});
  FlipByte(scratch / "c.seq", ReadFile(scratch / "c.seq").find(noise) + 10);
  REQUIRE_SUCCESS(ToolboxScript(scratch, R"sh(
    exits 3 seqfs extract c.seq to; says 'bad: '
    [[ $(ls -A to) == good ]]
    echo mine >to/bad
    exits 3 seqfs extract c.seq to --overwrite
    [[ $(<to/bad) == mine && $(ls -A to | xargs) == 'bad good' ]]
    exits 3 seqfs cat c.seq bad good; [[ $(<out) == fine ]]
    exits 3 seqfs convert c.seq new.map
    [[ ! -e new.map && -z $(find . -name '*draft*') ]])sh"));
}

TEST_CASE("an error that only close reports is a failure") {
  const Scratch scratch;
  if (!Needs(Shell(scratch.path(), "command -v cc").status == 0, "a C compiler")) return;
  Store(scratch / "c", {{"bad", "new"}, {"good", "fine"}});
  // As on NFS, closing a written file fails. It does so here if the file holds three bytes.
  WriteFile(scratch / "shim.c", R"c(
    #include <errno.h>
    #include <fcntl.h>
    #include <sys/stat.h>
    #include <sys/syscall.h>
    #include <unistd.h>
    int close(int file) {
      struct stat status;
      int fails = (fcntl(file, F_GETFL) & O_ACCMODE) == O_WRONLY && fstat(file, &status) == 0 &&
                  status.st_size == 3;
      int result = syscall(SYS_close, file);
      if (fails) errno = EIO;
      return fails ? -1 : result;
    })c");
  REQUIRE_SUCCESS(ToolboxScript(scratch, R"sh(
    cc -shared -fPIC -o shim.so shim.c
    failing() { ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$PWD/shim.so seqfs "$@"; }
    exits 1 failing extract c to; says 'to/bad: cannot write: Input/output error'
    [[ $(ls -A to) == good ]]
    echo mine >to/bad
    exits 1 failing extract c to --overwrite
    [[ $(<to/bad) == mine && $(ls -A to | xargs) == 'bad good' ]]
    exits 1 failing cat c bad; says 'standard output: cannot write')sh"));
}

TEST_SUITE_END();

}  // namespace seqfs::test
