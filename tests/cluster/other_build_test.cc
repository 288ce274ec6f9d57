#include <cstdlib>

#include "tests/cluster/servers.h"
#include "tests/support/library.h"

namespace seqfs::test::cluster {

// scripts/test-current runs this for each seqfs that it has built against other libraries.
TEST_CASE("another build of seqfs reads signed S3" * doctest::test_suite("other-build") *
          doctest::skip()) {
  const char* program = std::getenv("SEQFS_OTHER_BUILD");
  if (!IsAvailable() || !Needs(program != nullptr, "a program in SEQFS_OTHER_BUILD")) return;
  S3& s3 = PrivateS3();
  const Client client(s3.Access());
  for (const std::string name : kAwkwardNames) {
    INFO(name);
    const Scratch scratch;
    Store(scratch / "folder", {{"name", name}});
    s3.Put(scratch / "folder", name);
    const Outcome outcome = Process({program, "cat", s3.Url(name), "name"}).Wait();
    CHECK_MESSAGE(outcome.status == 0, outcome.err);
    CHECK(outcome.out == name);
  }
  const Client wrong(s3.Access(), {{"AWS_SECRET_ACCESS_KEY", "a-wrong-secret"}});
  CHECK_SAYS(Process({program, "ls", s3.Url("a+b")}).Wait().err, "SignatureDoesNotMatch");
}

}  // namespace seqfs::test::cluster
