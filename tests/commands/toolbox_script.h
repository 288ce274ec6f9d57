#pragma once

#include "tests/support/process.h"
#include "tests/support/scratch.h"

namespace seqfs::test {

// Runs a script in `scratch`, with these functions:
//   exits N COMMAND...   requires that status, and keeps the output in "out" and "err"
//   says TEXT            requires that "err" has it
//   make_tree FOLDER     every kind of file, with odd names and attributes
//   same_trees A B       requires equal contents and attributes
inline Outcome ToolboxScript(const Scratch& scratch, const std::string& script) {
  return Shell(scratch.path(), R"sh(
    exits() {
      local status=0
      "${@:2}" >out 2>err || status=$?
      [[ $status == "$1" ]] || { echo "status $status from ${*:2}"; cat err; return 1; }
    }
    says() { grep -qF -- "$1" err || { cat err; return 1; }; }
    make_tree() {
      mkdir -p "$1"/{empty,deep/er,'café, b'}
      echo one >"$1/one"
      : >"$1/nothing"
      head -c 3000000 /dev/urandom >"$1/deep/large"
      echo odd >"$1/café, b/"$'e\xcc\x81\nline\xff'
      for i in {1..300}; do echo "$i" >"$1/deep/er/$i"; done
      ln "$1/one" "$1/deep/same"
      ln -s ../one "$1/deep/link"
      mkfifo "$1/fifo"
      chown -h 12:34 "$1/one" "$1/deep/link" "$1/empty" 2>/dev/null || true
      chmod 4751 "$1/one"
      chmod 2750 "$1/deep"
      touch -h -d '2001-02-03 04:05:06.123456789' "$1"/{one,deep/link,deep/er,empty}
    }
    facts() { (cd "$1" && find . -printf '%p %M %U %G %T@ %l\n' ! -type d -printf '%p %n\n' | sort); }
    same_trees() { diff -r --no-dereference -x fifo "$1" "$2"; diff -a <(facts "$1") <(facts "$2"); }
  )sh" + script);
}

}  // namespace seqfs::test
