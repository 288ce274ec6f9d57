#pragma once

#include "tests/commands/toolbox_script.h"
#include "tests/support/library.h"
#include "tests/support/mount.h"

namespace seqfs::test {

// Runs a toolbox script in which "mnt" and "mnt2" may be mounted on, with these functions as well:
//   put CONTAINER NAME=TEXT...      packs those files
//   shows CONTAINER NAME=TEXT...    requires that it has exactly those, and that `extract` succeeds
//   hidden CONTAINER                prints the path of its hidden folder
//   killed_at CALL N COMMAND...     runs a command, and kills it as it makes the Nth such call
//   kill_mount CONTAINER SCRIPT     runs the script in a mount, and leaves its changes uncommitted
inline Outcome SafetyScript(const Scratch& scratch, const std::string& script) {
  const MountGuard first(scratch / "mnt");
  const MountGuard second(scratch / "mnt2");
  return ToolboxScript(scratch, R"sh(
    put() {
      rm -rf .put; mkdir .put
      local file; for file in "${@:2}"; do echo "${file#*=}" >".put/${file%%=*}"; done
      seqfs pack "$1" .put
    }
    shows() {
      rm -rf .shown; seqfs extract "$1" .shown
      diff <(cd .shown; grep -r '' . | cut -c3- | sed 's/:/=/' | sort) <(printf '%s\n' "${@:2}" | sort)
    }
    hidden() { if [[ $1 == *.seq ]]; then echo "$(dirname "$1")/.${1##*/}.seqfs"; else echo "$1/_seqfs"; fi; }
    # LeakSanitizer cannot work in a process that is traced.
    traced() { ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 strace -f "$@"; }
    killed_at() { exits 137 traced -o /dev/null -e trace="$1" -e inject="$1":signal=KILL:when="$2" "${@:3}"; }
    start_mount() {
      seqfs mount -f "$1" mnt &>daemon.log & daemon=$!
      until grep -q " $PWD/mnt " /proc/self/mounts; do kill -0 $daemon; sleep 0.01; done
    }
    kill_daemon() { kill -9 $daemon; wait $daemon 2>/dev/null || true; }
    kill_mount() { start_mount "$1"; (cd mnt; eval "$2"); kill_daemon; fusermount3 -u mnt; }
  )sh" + script);
}

// The same once for each shape, whose name is in $c.
inline void ForEachShape(
    const std::string& script,
    const std::function<void(const Scratch&, const std::string& name)>& then = {}) {
  for (const std::string name : kShapeNames) {
    INFO(name);
    const Scratch scratch;
    REQUIRE_SUCCESS(SafetyScript(scratch, "c=" + name + '\n' + script));
    if (then) then(scratch, name);
  }
}

}  // namespace seqfs::test
