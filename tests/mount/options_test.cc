#include <chrono>
#include <thread>

#include "tests/commands/toolbox_script.h"
#include "tests/support/library.h"
#include "tests/support/mount.h"

namespace seqfs::test {
namespace {

bool CanMountAsRoot() { return CanMount() && Needs(geteuid() == 0, "root"); }

// Runs a script beside the container "c" and the folder "mnt". `has OPTION` tells whether the
// kernel lists that option for the mount.
void WithContainer(const std::string& script) {
  const Scratch scratch;
  const MountGuard guard(scratch / "mnt");
  Store(scratch / "c", {{"d/f", "content"}});
  REQUIRE_SUCCESS(ToolboxScript(scratch, R"sh(
    mkdir mnt
    has() { [[ ,$(findmnt -no OPTIONS "$PWD/mnt"), == *,$1,* ]]; }
    lacks() { ! has "$1"; }
  )sh" + script));
}

}  // namespace

TEST_SUITE_BEGIN("mount options");

TEST_CASE("every generic option of mount(8) is taken") {
  if (!CanMount()) return;
  WithContainer(R"sh(
    seqfs mount c mnt -o async,atime,noatime,auto,noauto,defaults,dev,nodev,diratime,nodiratime \
      -o dirsync,exec,noexec,group,iversion,noiversion,mand,nomand,_netdev,nofail,relatime \
      -o norelatime,strictatime,nostrictatime,lazytime,nolazytime,suid,nosuid,silent,loud,owner \
      -o ro,rw,sync,user,nouser,users,nosymfollow,symfollow,X-mount.mkdir,'x-note="a,b"'
    has noexec; has sync; has noatime; has nosuid; has rw; lacks nosymfollow; lacks lazytime
    seqfs unmount mnt
    exits 1 seqfs mount c mnt -o norelatim; says 'unknown mount option'
    exits 1 seqfs mount c mnt -o 'context="a,b'; says 'closing quote'
    [[ ! -e /sys/fs/selinux/enforce ]] || exit 0
    seqfs mount c mnt -o 'context="system_u:object_r:tmp_t:s0:c127,c456",ro'
    has ro
    seqfs unmount mnt)sh");
}

TEST_CASE("flags that libfuse does not know reach the kernel") {
  if (!CanMountAsRoot()) return;
  WithContainer(R"sh(
    seqfs mount c mnt -o nosymfollow,nodiratime,lazytime,noexec
    has nosymfollow; has nodiratime; has lazytime; has noexec; has nosuid; has nodev; has rw
    ln -s d/f mnt/link
    exits 1 env LC_ALL=C cat mnt/link; says 'Too many levels'
    seqfs unmount mnt
    seqfs mount c mnt -o ro,nosymfollow; has ro
    seqfs unmount mnt)sh");
}

TEST_CASE("a remount changes the flags, and commits when it makes the mount read-only") {
  if (!CanMountAsRoot()) return;
  WithContainer(R"sh(
    # mount(8) clears PATH, so this runs its helper with the options that mount(8) would pass.
    remount() {
      mount.fuse3 "$PWD/c" "$PWD/mnt" -o "$(findmnt -no OPTIONS "$PWD/mnt"),remount,$1" -t fuse.seqfs
    }
    exits 1 seqfs mount c mnt -o remount,ro; says 'no container is mounted'
    seqfs mount c mnt -o allow_other,noexec
    exec 3>mnt/new; echo new >&3
    exits 5 remount ro; has rw
    exec 3>&-
    remount ro; has ro; has noexec; has nosuid; has allow_other
    exits 1 touch mnt/other
    exits 0 seqfs check c
    remount rw,exec; has rw; lacks noexec
    touch mnt/other
    seqfs unmount mnt
    [[ $(seqfs ls c | xargs) == 'd new other' ]]

    seqfs mount c mnt -o ro
    exits 1 remount rw; says 'mount it again'; has ro
    seqfs unmount mnt)sh");
}

TEST_CASE("allow_root keeps other users out of what the kernel has cached") {
  if (!CanMountAsRoot()) return;
  WithContainer(R"sh(
    chmod 755 .
    seqfs mount c mnt -o allow_root
    chmod 777 mnt mnt/d; chmod 666 mnt/d/f; ln -s d/f mnt/link
    warm() { ls -lR mnt >/dev/null; [[ $(<mnt/link) == content ]]; }
    refused() {
      if LC_ALL=C setpriv --reuid 4321 --regid 4321 --clear-groups sh -c "$1" 2>err; then false; fi
    }
    for command in 'cat mnt/d/f' 'echo x >>mnt/d/f' 'ls mnt' 'ls mnt/d' 'stat mnt/d/f' \
        'readlink -v mnt/link' 'touch mnt/d/new'; do
      warm; refused "$command"; says 'Permission denied'
    done
    # A process that is inside already does not pass the root.
    for command in 'cat f' 'echo x >>f' ls; do
      warm; refused() { (cd mnt/d; ! setpriv --reuid 4321 --regid 4321 --clear-groups sh -c "$1"); }
      refused "$command"
    done
    warm; echo new >mnt/d/f
    seqfs unmount mnt
    [[ $(seqfs cat c d/f) == new ]])sh");
}

TEST_CASE("auto_unmount clears the mount of a killed daemon, after a listing too") {
  // For other users, fusermount3 before 3.15 is refused by the mount, and takes that for life.
  if (!CanMountAsRoot()) return;
  const Scratch scratch;
  Store(scratch / "c", {{"f", "content"}});
  // fusermount3 races with the end of the daemon, so one round would rarely show a fault.
  for (int round = 0; round < 40; ++round) {
    Mount mount(scratch / "c", {"-o", "auto_unmount"});
    CHECK(ReadFiles(mount.path()).size() == 1);
    mount.Kill();
    // The deadline only keeps a failure from hanging.
    for (int i = 0; i < 6000 && IsMounted(mount.path()); ++i) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    REQUIRE_FALSE(IsMounted(mount.path()));
  }
}

TEST_SUITE_END();

}  // namespace seqfs::test
