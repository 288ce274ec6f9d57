#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "tests/support/scratch.h"

int main(int argc, char** argv) {
  // No test may see, or leave anything in, the user's own scan cache.
  const seqfs::test::Scratch cache;
  setenv("XDG_CACHE_HOME", cache.path().c_str(), 1);
  std::signal(SIGPIPE, SIG_IGN);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  return doctest::Context(argc, argv).run();
}
