// Each kind of authentication, against a server that enforces it.

#include <fmt/format.h>

#include "tests/cluster/servers.h"
#include "tests/support/library.h"
#include "tests/support/mount.h"

namespace seqfs::test::cluster {
namespace {

// Several blocks, so that it takes more than one request.
const Files& GuardedFiles() {
  static const Files files{{"large", Random(6).Noise(2'000'000)}, {"small", "for a few"}};
  return files;
}

void PutGuarded(Server& server, const std::string& path) {
  const Scratch scratch;
  Store(scratch / "folder", GuardedFiles());
  server.Put(scratch / "folder", path);
}

void PutForAlice(Hdfs& hdfs, const std::string& path) {
  PutGuarded(hdfs, path);
  hdfs.Dfs("-chown -R alice /" + path);
  hdfs.Dfs("-chmod -R go-rwx /" + path);
}

void CheckHides(const std::string& text, const std::string& secret) {
  if (!secret.empty()) CHECK_MESSAGE(!Contains(text, secret), text);
}

void CheckAdmitted(const std::string& url, const std::string& secret = "") {
  INFO(url);
  Mount mount(url);
  CHECK_SAME(ReadFiles(mount.path()), GuardedFiles());
  CheckHides(Shell("/", "cat /proc/mounts; find $XDG_CACHE_HOME").out, secret);
  CheckHides(UnmountQuietly(mount), secret);
  for (const char* command : {"info", "check"}) {
    const Outcome outcome = Seqfs({command, url});
    REQUIRE_SUCCESS(outcome);
    CheckHides(outcome.out + outcome.err, secret);
  }
}

void CheckRefused(const std::string& url, const std::string& reason,
                  const std::string& secret = "") {
  INFO(url);
  const Outcome outcome = Seqfs({"cat", url, "small"});
  CHECK(outcome.status == 1);
  CHECK(outcome.out == "");
  CHECK_SAYS(outcome.err, reason);
  CheckHides(outcome.err, secret);
}

const Variables kNoKeys{{"AWS_ACCESS_KEY_ID", ""}, {"AWS_SECRET_ACCESS_KEY", ""}};

}  // namespace

TEST_SUITE("cluster" * doctest::skip()) {
  TEST_CASE("HDFS with simple authentication takes the user from the URL or the environment") {
    if (!IsAvailable() || !CanMount()) return;
    Hdfs& hdfs = SimpleHdfs();
    PutForAlice(hdfs, "simple");
    const std::string url = hdfs.Url("simple");
    const Client bob(hdfs.Access(), {{"HADOOP_USER_NAME", "bob"}});
    CheckRefused(url, "user=bob");
    CheckAdmitted(url + "?user.name=alice");
    CheckAdmitted(fmt::format("webhdfs://alice@127.0.0.1:{}/simple", hdfs.Port("http")));
    const Client alice(hdfs.Access(), {{"HADOOP_USER_NAME", "alice"}});
    CheckAdmitted(url);
  }

  TEST_CASE("swebhdfs trusts only the authority that it is given") {
    if (!IsAvailable() || !CanMount()) return;
    Hdfs& hdfs = SimpleHdfs();
    PutGuarded(hdfs, "tls");
    const std::string url = fmt::format("swebhdfs://127.0.0.1:{}/tls", hdfs.Port("https"));
    const Client trusting(hdfs.Access());
    CheckAdmitted(url);
    const Client by_default(hdfs.Access(), {{"SSL_CERT_FILE", ""}});
    CheckRefused(url, "certificate");
  }

  TEST_CASE("a secure HDFS takes a Kerberos ticket") {
    if (!IsAvailable() || !CanMount()) return;
    Hdfs& hdfs = SecureHdfs();
    PutForAlice(hdfs, "kerberos");
    const std::string url = hdfs.Url("kerberos");
    const Client nobody(hdfs.Access());
    CheckRefused(url + "?user.name=alice", "kinit");
    const Client bob(hdfs.Access(), {{"KRB5CCNAME", hdfs.LogIn("bob")}});
    CheckRefused(url, "user=bob");
    const Client alice(hdfs.Access(), {{"KRB5CCNAME", hdfs.LogIn("alice")}});
    CheckAdmitted(url);
  }

  TEST_CASE("a secure HDFS takes a delegation token, which stays secret") {
    if (!IsAvailable() || !CanMount()) return;
    Hdfs& hdfs = SecureHdfs();
    PutForAlice(hdfs, "token");
    const std::string url = hdfs.Url("token");
    const Scratch scratch;
    const std::string token = hdfs.FetchToken("alice", scratch / "alice");
    const std::string other = hdfs.FetchToken("bob", scratch / "bob");
    const Client by_url(hdfs.Access());
    CheckAdmitted(url + "?delegation=" + token, token);
    CheckRefused(url + "?delegation=" + other, "user=bob", other);
    const Client by_file(hdfs.Access(), {{"HADOOP_TOKEN_FILE_LOCATION", scratch / "alice"}});
    CheckAdmitted(url, token);
    hdfs.CancelToken("alice", token);
    CheckRefused(url, "token", token);
  }

  TEST_CASE("S3 takes the right secret and no other") {
    if (!IsAvailable() || !CanMount()) return;
    S3& s3 = PrivateS3();
    PutGuarded(s3, "signed");
    const Client right(s3.Access());
    CheckAdmitted(s3.Url("signed"), S3::kSecret);
    CheckAdmitted(fmt::format("s3a://{}/signed/", S3::kBucket), S3::kSecret);
    const Client elsewhere(s3.Access(), {{"AWS_REGION", "eu-north-1"}});
    CheckAdmitted(s3.Url("signed"));
    const Client wrong(s3.Access(), {{"AWS_SECRET_ACCESS_KEY", "a-wrong-secret"}});
    CheckRefused(s3.Url("signed"), "SignatureDoesNotMatch", "a-wrong-secret");
    const Client anonymous(s3.Access(), kNoKeys);
    CheckRefused(s3.Url("signed"), "AccessDenied");
  }

  TEST_CASE("S3 takes a profile from the credentials file") {
    if (!IsAvailable() || !CanMount()) return;
    S3& s3 = PrivateS3();
    PutGuarded(s3, "profile");
    const Scratch scratch;
    WriteFile(scratch / "credentials",
              fmt::format("[default]\naws_access_key_id = {0}\naws_secret_access_key = stale\n\n"
                          "[work]\naws_access_key_id = {0}\naws_secret_access_key = {1}\n",
                          S3::kKey, S3::kSecret));
    Variables variables = s3.Access();
    variables["AWS_SHARED_CREDENTIALS_FILE"] = scratch / "credentials";
    const Client by_default(variables, kNoKeys);
    CheckRefused(s3.Url("profile"), "SignatureDoesNotMatch");
    variables["AWS_PROFILE"] = "work";
    const Client by_name(variables, kNoKeys);
    CheckAdmitted(s3.Url("profile"), S3::kSecret);
  }

  TEST_CASE("S3 takes temporary keys only with their session token") {
    if (!IsAvailable() || !CanMount()) return;
    S3& s3 = PrivateS3();
    PutGuarded(s3, "session");
    Variables session = s3.AssumeRole();
    const Client with_token(s3.Access(), session);
    CheckAdmitted(s3.Url("session"), session["AWS_SESSION_TOKEN"]);
    session.erase("AWS_SESSION_TOKEN");
    const Client without_token(s3.Access(), session);
    CheckRefused(s3.Url("session"), "InvalidAccessKeyId", session["AWS_SECRET_ACCESS_KEY"]);
  }

  TEST_CASE("S3 over TLS trusts only the authority that it is given") {
    if (!IsAvailable() || !CanMount()) return;
    S3& s3 = PrivateS3();
    PutGuarded(s3, "tls");
    Variables variables = s3.Access();
    variables["AWS_ENDPOINT_URL"] = fmt::format("https://127.0.0.1:{}", s3.tls_port());
    const Client by_default(variables);
    CheckRefused(s3.Url("tls"), "certificate");
    const Client trusting(variables, {{"AWS_CA_BUNDLE", s3.authority()}});
    CheckAdmitted(s3.Url("tls"));
  }

  TEST_CASE("a public bucket is read without keys, and a file in it as plain HTTP") {
    if (!IsAvailable() || !CanMount()) return;
    S3 s3(S3::Readers::kAnyone);
    PutGuarded(s3, "public");
    const Client anonymous(s3.Access(), kNoKeys);
    CheckAdmitted(s3.Url("public"));
    const Client unsigned_requests(
        s3.Access(), {{"AWS_SECRET_ACCESS_KEY", "stale"}, {"AWS_NO_SIGN_REQUEST", "yes"}});
    CheckAdmitted(s3.Url("public"));

    const Scratch scratch;
    Store(scratch / "one.seq", GuardedFiles());
    for (const char* name : {"one.seq", ".one.seq.seqfs"}) s3.Put(scratch / name, name);
    const Client browser(Variables{{"SSL_CERT_FILE", s3.authority()}});
    CheckAdmitted(fmt::format("http://127.0.0.1:{}/{}/one.seq", s3.port(), S3::kBucket));
    CheckAdmitted(fmt::format("https://127.0.0.1:{}/{}/one.seq", s3.tls_port(), S3::kBucket));
  }
}

}  // namespace seqfs::test::cluster
