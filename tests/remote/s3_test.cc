#include <algorithm>

#include "tests/remote/site.h"

namespace seqfs::test {
namespace {

void UnsetKeys(Site& site) {
  for (const char* name : {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"})
    site.Set(name, "");
}

// Reads the container, and checks how each request was signed.
void CheckSignedAs(Site& site, const std::string& key, const std::string& region,
                   const std::string& token) {
  site.Forget();
  CHECK_SAME(Extracted(site.Url("c")), FewFiles());
  for (const MockRequest& request : site.server().Requests()) {
    const std::string authorization = request.Header("authorization");
    CHECK_SAYS(authorization, "AWS4-HMAC-SHA256 Credential=" + key + '/');
    CHECK_SAYS(authorization, '/' + region + "/s3/aws4_request");
    CHECK(request.Header("x-amz-security-token") == token);
    CHECK(Contains(authorization, "x-amz-security-token") == !token.empty());
  }
  CHECK_FALSE(Contains(site.Transcript(), Site::kSecretKey));
}

MockServer::Fault ListingOf(const std::string& xml) {
  return [=](const MockRequest& request, MockReply& reply) {
    if (request.Parameter("prefix") == "c/") reply = {200, xml};
  };
}

std::string PageWith(const std::string& content) {
  return "<ListBucketResult>" + content + "</ListBucketResult>";
}

std::string ObjectNamed(const std::string& key, const std::string& size = "100") {
  return "<Contents><Key>" + key + "</Key><LastModified>2024-01-01T00:00:00.000Z</LastModified>" +
         "<ETag>\"1\"</ETag><Size>" + size + "</Size></Contents>";
}

}  // namespace

TEST_SUITE_BEGIN("remote");

TEST_CASE("s3: every shape is read, also from listings of one key a page") {
  Site site(Service::kS3, {.page_size = 1});
  for (const std::string name : kShapeNames)
    CHECK_SAME(FilesIn(site.Publish(name, FewFiles())), FewFiles());
  const Files files = WriteOddParts(site.Path("job 1+%"));
  site.Forget();
  CHECK_SAME(Extracted("s3a://store/job 1+%/"), files);
  CHECK_SAYS(site.Transcript(), "continuation-token=");
}

TEST_CASE("s3: a server that does not encode its listings is understood") {
  Site site(Service::kS3, {.page_size = 3});
  const Files files = WriteOddParts(site.Path("c"));
  site.server().SetFault([serve = S3Of(site.root())](MockRequest request, MockReply& reply) {
    request.parameters.erase("encoding-type");
    reply = serve(request);
  });
  CHECK_SAME(Extracted(site.Url("c")), files);
}

TEST_CASE("s3: passing errors are retried, and others are reported at once") {
  Site site(Service::kS3);
  const std::string url = site.Publish("c", FewFiles());
  for (const MockReply& failure : {S3Failure(503, "SlowDown"), S3Failure(500, "InternalError"),
                                   S3Failure(400, "RequestTimeout")}) {
    site.server().SetFault(FirstAttempts(Always(failure)));
    CHECK_SAME(FilesIn(url), FewFiles());
  }
  for (const std::string code : {"AccessDenied", "SignatureDoesNotMatch", "InvalidObjectState"}) {
    site.Forget();
    site.server().SetFault(Always(S3Failure(403, code)));
    CHECK_SAYS(FailureOf({"ls", url}), code);
    CHECK(site.RequestCount() < kMostAttempts);
  }
  site.server().Heal();
  CHECK_SAYS(FailureOf({"ls", site.Url("missing")}), "no such file");
  CHECK_SAYS(FailureOf({"ls", "s3://elsewhere/c"}), "NoSuchBucket");
}

TEST_CASE("s3: the bucket's region is learnt from the first refusal") {
  Site site(Service::kS3);
  const std::string url = site.Publish("c", FewFiles());
  for (MockReply refusal :
       {S3Failure(301, "PermanentRedirect"), S3Failure(400, "AuthorizationHeaderMalformed")}) {
    refusal.headers["x-amz-bucket-region"] = "eu-north-1";
    const auto is_misdirected = [](const MockRequest& request) {
      return !Contains(request.Header("authorization"), "/eu-north-1/s3/");
    };
    site.Forget();
    site.server().SetFault([=](const MockRequest& request, MockReply& reply) {
      if (is_misdirected(request)) reply = refusal;
    });
    CHECK_SAME(Extracted(url), FewFiles());
    CHECK(std::ranges::count_if(site.server().Requests(), is_misdirected) == 1);
  }

  site.Forget();
  site.server().SetFault([](const MockRequest& request, MockReply& reply) {
    reply = S3Failure(301, "PermanentRedirect");
    const bool is_north = Contains(request.Header("authorization"), "north");
    reply.headers["x-amz-bucket-region"] = is_north ? "eu-south-1" : "eu-north-1";
  });
  CHECK_SAYS(FailureOf({"ls", url}), "PermanentRedirect");
  CHECK(site.RequestCount() <= kMostAttempts);
}

TEST_CASE("s3: keys come from the variables, or else from a profile") {
  Site site(Service::kS3);
  site.Publish("c", FewFiles());
  WriteFile(site / "credentials",
            "# Comment\n[default]\naws_access_key_id=DEFAULT\naws_secret_access_key=key-hush\n\n"
            "[work]\r\naws_access_key_id = WORK\r\naws_secret_access_key = key-hush\r\n"
            "aws_session_token = a+b/c==\r\n");
  WriteFile(site / "config",
            "[profile work]\nregion = eu-west-2\ns3 =\n  addressing_style = path\n"
            "[profile other]\naws_access_key_id = OTHER\naws_secret_access_key = key-hush\n");
  CheckSignedAs(site, "FROMVARIABLES", "us-east-1", Site::kSessionToken);
  UnsetKeys(site);
  CheckSignedAs(site, "DEFAULT", "us-east-1", "");
  site.Set("AWS_PROFILE", "other");
  CheckSignedAs(site, "OTHER", "us-east-1", "");
  site.Set("AWS_PROFILE", "work");
  CheckSignedAs(site, "WORK", "eu-west-2", "a+b/c==");
  site.Set("AWS_REGION", "ap-south-1");
  CheckSignedAs(site, "WORK", "ap-south-1", "a+b/c==");
  site.Set("AWS_PROFILE", "misspelt");
  CHECK_SAYS(FailureOf({"ls", site.Url("c")}), "misspelt");
}

TEST_CASE("s3: requests are anonymous on request, and when there are no keys") {
  Site site(Service::kS3);
  const std::string url = site.Publish("c", FewFiles());
  site.Set("AWS_NO_SIGN_REQUEST", "yes");
  CHECK_SAME(Extracted(url), FewFiles());
  site.Set("AWS_NO_SIGN_REQUEST", "");
  UnsetKeys(site);
  CHECK_SAME(Extracted(url), FewFiles());
  CHECK_FALSE(Contains(site.Transcript(), "authorization"));
  CHECK_FALSE(Contains(site.Transcript(), "x-amz-security-token"));
}

TEST_CASE("s3: an expired token is replaced from the credentials file") {
  Site site(Service::kS3);
  UnsetKeys(site);
  const auto issue = [&](const std::string& token) {
    WriteFile(
        site / "credentials",
        "[default]\naws_access_key_id=A\naws_secret_access_key=B\naws_session_token=" + token);
  };
  issue("first");
  Container container(site.Publish("c", DistantFiles()));
  CHECK(Get(container, "a/file") == DistantFiles().at("a/file"));
  site.server().SetFault([](const MockRequest& request, MockReply& reply) {
    if (request.Header("x-amz-security-token") == "first") reply = S3Failure(400, "ExpiredToken");
  });
  CHECK_SAYS(MessageOf([&] { Get(container, "c/file"); }), "ExpiredToken");
  issue("second");
  CHECK(Get(container, "c/file") == DistantFiles().at("c/file"));
}

TEST_CASE("s3: a listing that makes no sense is an error") {
  Site site(Service::kS3);
  const std::string url = site.Publish("c", FewFiles());
  const std::string more = "<IsTruncated>true</IsTruncated>";
  for (const std::string& xml :
       {std::string("\xff not XML"), std::string("<html>Welcome</html>"),
        "<ListBucketResult>" + ObjectNamed("c/a"), PageWith(ObjectNamed("c/a", "-1")),
        PageWith(ObjectNamed("c/a", "many")), PageWith(ObjectNamed("elsewhere")),
        PageWith(ObjectNamed("c/a") + more),
        PageWith(ObjectNamed("c/a") + more + "<NextContinuationToken>1</NextContinuationToken>")}) {
    INFO(xml);
    site.server().SetFault(ListingOf(xml));
    CHECK_SAYS(FailureOf({"ls", url}), " list");
  }
}

TEST_CASE("s3: a listing that never ends is given up") {
  Site site(Service::kS3);
  site.server().SetFault([](const MockRequest& request, MockReply& reply) {
    if (!request.parameters.contains("list-type")) return;
    const int next = std::stoi('0' + request.Parameter("continuation-token")) + 1;
    reply = {200, PageWith("<IsTruncated>true</IsTruncated><NextContinuationToken>" +
                           std::to_string(next) + "</NextContinuationToken>")};
  });
  CHECK_SAYS(FailureOf({"ls", site.Url("c")}), "listing");
}

TEST_CASE("s3: no listed key leads out of the container") {
  Site site(Service::kS3);
  site.Publish("private.seq", FewFiles());
  for (const std::string& entry :
       {ObjectNamed("c/../private.seq"), ObjectNamed("c/.."),
        std::string("<CommonPrefixes><Prefix>c/../</Prefix></CommonPrefixes>")}) {
    INFO(entry);
    site.Forget();
    site.server().SetFault(ListingOf(PageWith(entry)));
    CHECK_SAYS(FailureOf({"ls", site.Url("c")}), site.Url("c"));
    CHECK_FALSE(Contains(site.Transcript(), ".."));
    CHECK_FALSE(Contains(site.Transcript(), "private"));
  }
}

TEST_SUITE_END();

}  // namespace seqfs::test
