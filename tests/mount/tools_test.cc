#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <set>

#include "tests/support/library.h"
#include "tests/support/mount.h"

namespace seqfs::test {
namespace {

// Runs `before` with a new container mounted on mnt, and `after` on the next mount. Hadoop must
// then see the files that the mount shows, and nothing else.
void AcrossRemount(const std::string& before, const std::string& after) {
  if (!CanMount() || !HasHadoop()) return;
  for (const std::string name : kShapeNames) {
    INFO(name);
    const Scratch scratch;
    const MountGuard guard(scratch / "mnt");
    const MountGuard overlay_guard(scratch / "merged");
    const std::string mount =
        "seqfs mount --create " + name + " mnt" + (geteuid() == 0 ? " -o allow_other\n" : "\n");
    const std::string tools = R"(
      describe() { (cd "$1"; find . -mindepth 1 -printf '%p %y %m %U %G %T@ %l\n' -type f -printf '%p %n %s\n' | LC_ALL=C sort); }
      same() { diff <(describe "$1") <(describe "$2"); diff -r --no-dereference -x fifo "$1" "$2"; }
      fails() { if "$@"; then false; fi; }
      export GIT_{AUTHOR,COMMITTER}_{NAME,EMAIL}=tester GIT_CONFIG_GLOBAL=/dev/null
    )";
    REQUIRE_SUCCESS(Shell(scratch.path(), tools + R"(
      mkdir -p source/{empty,deep/er}; cd source
      seq 50000 > deep/numbers; ln deep/numbers hard; ln -s deep/numbers soft; mkfifo fifo
      echo odd > $'bytes \xff\n\\'; echo fixed > deep/er/read-only; chmod 444 deep/er/read-only
      touch -d '1969-07-20 20:17:40.123456789' deep/er old; chmod 2750 deep
      cd ..
    )" + mount + before + "\nseqfs unmount mnt\n" +
                                              mount + after));
    const Files shown = ReadFiles(scratch / "mnt");
    REQUIRE_SUCCESS(Shell(scratch.path(), "seqfs unmount mnt; seqfs check " + name));
    CheckHadoopSees(scratch / name, shown);
  }
}

}  // namespace

TEST_SUITE_BEGIN("tools");

TEST_CASE("cp -a and tar x") {
  AcrossRemount("cp -a source mnt/copied; tar c --format=posix source | tar xp -C mnt",
                "same source mnt/copied; same source mnt/source");
}

TEST_CASE("rsync -aH, whose second run transfers nothing") {
  AcrossRemount("rsync -aH source/ mnt/", R"sh(
    [ -z "$(rsync -aHi source/ mnt/)" ]
    seq 7 >> source/hard; rm source/old
    rsync -aH --delete source/ mnt/; diff -r -x fifo source mnt)sh");
}

TEST_CASE("git clone, gc and fsck") {
  AcrossRemount(R"(
    git -C source init -q; git -C source add deep soft; git -C source commit -qm first
    git clone -q source mnt/clone; git clone -q mnt/clone mnt/linked
    echo more > mnt/clone/more; git -C mnt/clone add more; git -C mnt/clone commit -qm second)",
                R"sh(
    git -C mnt/clone gc -q --prune=now; git -C mnt/clone fsck --strict; git -C mnt/linked fsck
    [ -z "$(git -C mnt/clone status --porcelain)" ]; [ "$(git -C mnt/clone log --oneline | wc -l)" = 2 ])sh");
}

TEST_CASE("sed -i, vim, a growing log and sparse writes") {
  AcrossRemount("echo one > mnt/text; for i in $(seq 200); do echo $i >> mnt/log; done", R"sh(
    sed -i s/one/two/ mnt/text
    vim.tiny -u NONE -N -es -c 'set writebackup' -c 's/two/three/' -c wq mnt/text
    [ "$(cat mnt/text)" = three ]
    for i in $(seq 201 400); do echo $i >> mnt/log; done
    seq 400 | cmp - mnt/log
    for file in sparse mnt/sparse; do echo end | dd of=$file bs=1 seek=3M status=none; truncate -s 4M $file; done
    cmp sparse mnt/sparse
    [ "$(ls -A mnt | xargs)" = "log sparse text" ])sh");
}

TEST_CASE("sqlite3, with a rollback journal and with a mapped log") {
  AcrossRemount("sqlite3 mnt/db 'create table t as select value from generate_series(1, 20000)'",
                R"sh(
    sqlite3 mnt/db 'pragma journal_mode = wal; delete from t where value > 100; vacuum'
    [ "$(sqlite3 mnt/db 'pragma integrity_check; select sum(value) from t' | xargs)" = "ok 5050" ])sh");
}

TEST_CASE("du, df, and inode numbers that last through renames") {
  AcrossRemount(
      "cp -a source/. mnt; mv mnt/deep mnt/moved; find mnt -printf '%i %p\n' | sort > inodes", R"sh(
    find mnt -printf '%i %p\n' | sort | diff - inodes
    [ "$(du -sk mnt | cut -f 1)" -ge 282 ]; [ "$(du -sk mnt | cut -f 1)" -lt 300 ]
    [ "$(df -k --output=used mnt | tail -n 1)" -gt 100 ]; [ "$(df -k --output=avail mnt | tail -n 1)" -gt 1000 ])sh");
}

TEST_CASE("a file that is open but unlinked lives through a commit, under no name") {
  AcrossRemount("echo stored > mnt/file", R"sh(
    exec 3>> mnt/file 4< mnt/file
    rm mnt/file; echo more >&3; seqfs commit mnt
    [ -z "$(ls -A mnt)" ]; [ "$(xargs <&4)" = "stored more" ]
    exec 3>&- 4<&-)sh");
}

TEST_CASE("overlayfs takes the mount as its lower layer") {
  if (!Needs(geteuid() == 0, "root, to mount an overlay")) return;
  AcrossRemount("cp -a source/. mnt", R"(
    mkdir upper work merged; mount -t overlay none -o lowerdir=mnt,upperdir=upper,workdir=work merged
    same source merged
    echo more >> merged/deep/numbers; rm merged/old; umount merged
    same source mnt)");
}

TEST_CASE("permissions hold for an unprivileged user") {
  if (!Needs(geteuid() == 0, "root, to act as another user")) return;
  AcrossRemount(R"(
    chmod 755 mnt; mkdir -m 1777 mnt/shared; echo secret > mnt/shared/roots; chmod 600 mnt/shared/roots
    echo program > mnt/setuid; chmod 4777 mnt/setuid)",
                R"sh(
    as_user() { setpriv --reuid 4321 --regid 4321 --clear-groups sh -c "$1"; }
    fails as_user 'cat mnt/shared/roots'
    fails as_user 'rm -f mnt/shared/roots'
    fails as_user 'chmod 666 mnt/shared/roots'
    fails as_user 'touch mnt/new'
    as_user 'umask 222; echo mine > mnt/shared/mine; echo more >> mnt/setuid'
    fails as_user 'echo more >> mnt/shared/mine'
    [ "$(stat -c '%a %u %g' mnt/shared/mine mnt/setuid | xargs)" = "444 4321 4321 777 0 0" ])sh");
}

TEST_CASE("writes through a shared mapping are stored") {
  if (!CanMount()) return;
  const Scratch scratch;
  std::string content(100'000, '.');
  Store(scratch / "c", {{"mapped", content}});
  Mount mount(scratch / "c");
  {
    const Descriptor file(open((mount / "mapped").c_str(), O_RDWR));
    void* mapping =
        mmap(nullptr, content.size(), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    REQUIRE(mapping != MAP_FAILED);
    for (const size_t at : {0, 5000, 99'999}) static_cast<char*>(mapping)[at] = content[at] = '!';
    munmap(mapping, content.size());
  }
  mount.Unmount();
  CHECK_SAME(FilesIn(scratch / "c"), (Files{{"mapped", content}}));
}

TEST_CASE("a listing gives each lasting name once, while the directory changes and commits") {
  if (!CanMount()) return;
  const Scratch scratch;
  Files files;
  for (int i = 0; i < 5000; ++i) files["old" + std::to_string(i)];
  Store(scratch / "c", files);
  Mount mount(scratch / "c");
  for (const bool removes : {false, true}) {
    const std::unique_ptr<DIR, int (*)(DIR*)> directory(opendir(mount.path().c_str()), closedir);
    std::multiset<std::string> seen;
    while (const dirent* entry = readdir(directory.get())) {
      const std::string name = entry->d_name;
      if (!name.starts_with("old")) continue;
      seen.insert(name);
      if (removes) REQUIRE(unlink((mount / name).c_str()) == 0);
      if (seen.size() % 50 == 0) WriteFile(mount / ("new" + name), "");
      if (seen.size() % 2000 == 0) REQUIRE_SUCCESS(Seqfs({"commit", mount.path()}));
    }
    CHECK(seen.size() == files.size());
    CHECK(std::set(seen.begin(), seen.end()).size() == files.size());
  }
  mount.Unmount();
}

TEST_CASE("a file of 1.5 GiB goes in and comes back in bounded memory") {
  if (!CanMount()) return;
  constexpr uint64_t kSize = 1536 * kMiB;
  [[maybe_unused]] constexpr uint64_t kMostMemory = 128 * kMiB;
  const std::string pattern = Random(1).Text(kMiB + 4099);
  const auto expected_at = [&](uint64_t offset, size_t size) {
    const std::string start = pattern.substr(offset % pattern.size(), size);
    return start + pattern.substr(0, size - start.size());
  };
  const auto check_memory = [&]([[maybe_unused]] Mount& mount) {
// A sanitizer's own memory would count.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    CHECK(mount.Counter("status", "VmHWM") * kKiB < kMostMemory);
#endif
  };
  const Scratch scratch;
  {
    Mount mount(scratch / "c", {"--create"});
    WriteFile(mount / "large", "");
    auto file = LocalStorage()->OpenForWriting(mount / "large");
    for (uint64_t at = 0; at < kSize; at += kMiB) file->WriteAt(at, expected_at(at, kMiB));
    CHECK(ErrnoOf([&] { file->WriteAt(kMaxFileSize, "x"); }) == EFBIG);
    CHECK(ErrnoOf([&] { file->Truncate(kMaxFileSize + 1); }) == EFBIG);
    file.reset();
    REQUIRE_SUCCESS(Seqfs({"commit", mount.path()}));
    check_memory(mount);
    mount.Unmount();
  }
  Mount mount(scratch / "c");
  auto file = LocalStorage()->Open(mount / "large");
  REQUIRE(file->Size() == kSize);
  Random random(2);
  for (int i = 0; i < 300; ++i) {
    const Span span{random.Below(kSize - kMiB), random.Below(300'000)};
    REQUIRE((file->Read(span) == expected_at(span.offset, span.size)));
  }
  for (uint64_t at = 0; at < kSize; at += kMiB)
    REQUIRE((file->Read({at, kMiB}) == expected_at(at, kMiB)));
  file.reset();
  check_memory(mount);
  mount.Unmount();
}

TEST_SUITE_END();

}  // namespace seqfs::test
