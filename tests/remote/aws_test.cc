// Settings and signatures. These tests make no request, so that a wrong endpoint reaches nobody.

#include "container/remote/aws_signature.h"
#include "tests/support/cluster.h"
#include "tests/support/library.h"

namespace seqfs::test {
namespace {

constexpr const char* kKeyLines = "aws_access_key_id = ID\naws_secret_access_key = hush\n";

// A home folder with the two shared files, and none of the user's variables.
class AwsHome {
 public:
  AwsHome(const std::string& config, const std::string& credentials,
          const cluster::Variables& variables = {})
      : client_({{"HOME", scratch_.path()}}, variables) {
    WriteFile(scratch_ / ".aws/config", config);
    WriteFile(scratch_ / ".aws/credentials", credentials);
  }

 private:
  Scratch scratch_;
  cluster::Client client_;
};

std::string EndpointBy(const std::string& config, const std::string& credentials = "",
                       const cluster::Variables& variables = {}) {
  const AwsHome home(config, credentials, variables);
  return AwsSettings().Endpoint();
}

AwsKeys KeysBy(const std::string& config, const std::string& credentials = "",
               const cluster::Variables& variables = {}) {
  const AwsHome home(config, credentials, variables);
  return AwsSettings().Keys();
}

}  // namespace

TEST_SUITE_BEGIN("remote");

TEST_CASE("aws: the endpoint is the one that the AWS CLI takes") {
  const std::string services =
      "[services local]\nsqs =\n  endpoint_url = http://127.0.0.9\n"
      "s3 =\n  # A comment.\n\n  endpoint_url = http://127.0.0.1/\n"
      "sts =\n  endpoint_url = http://127.0.0.9\n";
  const std::string in_profile = "[default]\nendpoint_url = http://127.0.0.2\n";
  const std::string in_credentials = "[default]\nendpoint_url = http://127.0.0.3\n";
  const std::string both = in_profile + "services = local\n" + services;
  CHECK(EndpointBy("") == "");
  CHECK(EndpointBy("[default]\nservices = local\n" + services) == "http://127.0.0.1");
  CHECK(EndpointBy(services, "[default]\nservices = local\n") == "http://127.0.0.1");
  CHECK(EndpointBy(in_profile + services) == "http://127.0.0.2");
  CHECK(EndpointBy("", in_credentials) == "http://127.0.0.3");
  CHECK(EndpointBy(in_profile, in_credentials) == "http://127.0.0.3");
  CHECK(EndpointBy(both, in_credentials) == "http://127.0.0.1");
  CHECK(EndpointBy(both, "", {{"AWS_ENDPOINT_URL", "127.0.0.4"}}) == "https://127.0.0.4");
  CHECK(EndpointBy(both, "",
                   {{"AWS_ENDPOINT_URL", "127.0.0.4"}, {"AWS_ENDPOINT_URL_S3", "127.0.0.5"}}) ==
        "https://127.0.0.5");
  CHECK(EndpointBy(both, "", {{"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "true"}}) == "");
  CHECK(EndpointBy(in_profile + "ignore_configured_endpoint_urls = true\n") == "");
  CHECK(EndpointBy("", "", {{"AWS_CONFIG_FILE", "/dev/null"}}) == "");
  CHECK(EndpointBy("", in_profile,
                   {{"AWS_CONFIG_FILE", "~/.aws/credentials"},
                    {"AWS_SHARED_CREDENTIALS_FILE", "/dev/null"}}) == "http://127.0.0.2");
}

TEST_CASE("aws: another service's block says nothing about S3") {
  const std::string block =
      "sqs =\n  endpoint_url = http://127.0.0.9\n  region = elsewhere\n  aws_access_key_id = A\n";
  CHECK(EndpointBy("[default]\n" + block) == "");
  CHECK(EndpointBy("[default]\nendpoint_url = http://127.0.0.1\n" + block) == "http://127.0.0.1");
  CHECK(EndpointBy("[default]\n" + block + "endpoint_url = http://127.0.0.1") ==
        "http://127.0.0.1");
  CHECK(EndpointBy("[default]\nservices = s\n[services s]\n" + block) == "");
  CHECK(KeysBy("[default]\n" + block).id == "");
  const AwsHome home("[default]\nregion = here\n" + block, "");
  CHECK(AwsSettings().Region() == "here");
}

TEST_CASE("aws: the files have the syntax that the AWS CLI reads") {
  const AwsKeys keys = KeysBy(
      "", "[default]\nAWS_Access_Key_Id: ID\naws_secret_access_key:a=b\naws_security_token = c:d");
  CHECK(keys.id + ' ' + keys.secret + ' ' + keys.session_token == "ID a=b c:d");
  const std::string line = "endpoint_url: http://127.0.0.1:9000\n";
  for (const std::string& config :
       {"[default]\n" + line, "[profile default] ; note\r\n; note\r\n" + line,
        "\xef\xbb\xbf[default]\n" + line, "[default]\n  region = a\n  " + line,
        "[DEFAULT]\n" + line + "[default]\n"}) {
    CHECK_MESSAGE(EndpointBy(config) == "http://127.0.0.1:9000", config);
  }
  for (const std::string title : {"[profile \"a b\"]\n", "[profile  'a b']\n"}) {
    CHECK(EndpointBy(title + line, "", {{"AWS_PROFILE", "a b"}}) == "http://127.0.0.1:9000");
  }
  for (const std::string faulty :
       {"\n\nhush = 1", "[default]\n\nhush", "[default]\nhush = 1\nHUSH = 2",
        "[default]\n[a]\n[default]", "[default]\ns3 =\n  hush"}) {
    const std::string message = MessageOf([&] { EndpointBy("", faulty); });
    CHECK_SAYS(message, "/.aws/credentials: line 3 ");
    CHECK_FALSE(Contains(message, "hush"));
  }
  CHECK_SAYS(MessageOf([] { KeysBy("", std::string("[default]\n") + kKeyLines + "  more = 1"); }),
             "line break");
  CHECK_SAYS(MessageOf([&] { EndpointBy("[default]\n" + line + "  more = 1"); }), "indented");
}

TEST_CASE("aws: an endpoint that was meant and cannot be had does not become Amazon's") {
  const auto refusal = [](const std::string& config, const std::string& credentials) {
    return MessageOf([&] { EndpointBy(config, credentials, {{"AWS_PROFILE", "work"}}); });
  };
  const std::string line = "endpoint_url = http://127.0.0.1\n";
  CHECK_SAYS(refusal("[profile wrok]\n" + line, ""), "no profile 'work'");
  CHECK_SAYS(refusal("[profile work]\nservices = gone\n", ""), "[services gone]");
  CHECK_SAYS(refusal("[profile work]\nservices = s\n[services s]\n", ""), "no settings");
  CHECK_SAYS(refusal("[profile work]\nservices = s\n[services s]\ns3 =\n" + line, ""), "indented");
  CHECK_SAYS(refusal("[profile work]\ns3 =\n  " + line, ""), "'s3' block");
  CHECK_SAYS(refusal("[work]\n" + line, "[work]\n"), "config: 'endpoint_url' has no effect");
  CHECK_SAYS(refusal("[profile work]\n", "[profile work]\n" + line),
             "credentials: 'endpoint_url' has no effect");
}

TEST_CASE("aws: a source of keys that seqfs lacks is refused by name, where the CLI would use it") {
  const std::string with_keys = std::string("[default]\n") + kKeyLines;
  const cluster::Variables exported{{"AWS_ACCESS_KEY_ID", "EXPORTED"},
                                    {"AWS_SECRET_ACCESS_KEY", "hush"}};
  for (const std::string name : {"role_arn", "web_identity_token_file", "sso_account_id",
                                 "login_session", "credential_process"}) {
    INFO(name);
    const std::string line = name + " = hush\n";
    const std::string message = MessageOf([&] { KeysBy(with_keys + line); });
    CHECK_SAYS(message, "/.aws/config: the profile 'default' has '" + name + "'");
    CHECK_FALSE(Contains(message, "hush"));
    CHECK_SAYS(MessageOf([&] { KeysBy("", "[default]\n" + line); }), "/.aws/credentials: ");
    if (name == "login_session" || name == "credential_process") {
      CHECK(KeysBy("[default]\n" + line, with_keys).id == "ID");
    } else {
      CHECK_SAYS(MessageOf([&] { KeysBy("[default]\n" + line, with_keys); }), name);
    }
    CHECK(KeysBy(with_keys + line, "", exported).id == "EXPORTED");
    CHECK(KeysBy(with_keys + line, "", {{"AWS_NO_SIGN_REQUEST", "yes"}}).id == "");
    CHECK(KeysBy(with_keys + "[profile other]\n" + line).id == "ID");
  }
  for (const std::string name :
       {"AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_FULL_URI"}) {
    CHECK_SAYS(MessageOf([&] { KeysBy("", "", {{name, "http://127.0.0.1"}}); }), name);
  }
}

TEST_CASE("aws: signatures are those of the examples in Amazon's manual") {
  constexpr std::time_t kMay24th2013 = 1'369'353'600;
  const auto authorization = [](const std::string& rest, const std::vector<std::string>& headers) {
    return SignedForS3("https://examplebucket.s3.amazonaws.com" + rest, headers,
                       {"AKIAIOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", ""},
                       "us-east-1", kMay24th2013)
        .back();
  };
  for (const char* rest : {"/test.txt", ":443/t%65st.txt"}) {
    CHECK(authorization(rest, {"Range: bytes=0-9"}) ==
          "Authorization: AWS4-HMAC-SHA256 "
          "Credential=AKIAIOSFODNN7EXAMPLE/20130524/us-east-1/s3/aws4_request, "
          "SignedHeaders=host;range;x-amz-content-sha256;x-amz-date, "
          "Signature=f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41");
  }
  CHECK_SAYS(authorization("/?prefix=J&max-keys=2", {}),
             "Signature=34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7");
  CHECK_SAYS(authorization("?lifecycle", {}),
             "Signature=fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543");
}

TEST_SUITE_END();

}  // namespace seqfs::test
