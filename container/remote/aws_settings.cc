#include "container/remote/aws_settings.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <fstream>
#include <map>

#include "container/base/fail.h"
#include "container/remote/environment.h"

namespace seqfs {
namespace {

using Section = std::map<std::string, std::string>;

// The credentials file calls it "[name]", and the config file "[profile name]".
Section ReadProfile(const std::string& path, const std::string& profile) {
  const std::string name = profile.empty() ? "default" : profile;
  Section section;
  std::ifstream file(path);
  bool is_wanted = false;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
    absl::RemoveExtraAsciiWhitespace(&line);
    if (line.starts_with('[')) {
      const std::string title(absl::StripAsciiWhitespace(line.substr(1, line.find(']') - 1)));
      is_wanted = title == name || title == "profile " + name;
    } else if (is_wanted) {
      const std::pair<std::string, std::string> pair =
          absl::StrSplit(line, absl::MaxSplits('=', 1));
      section[absl::AsciiStrToLower(absl::StripAsciiWhitespace(pair.first))] =
          std::string(absl::StripAsciiWhitespace(pair.second));
    }
  }
  return section;
}

std::string SharedFile(const char* variable, const char* name) {
  const std::string path = PathFromEnvironment({variable});
  return path.empty() ? PathFromEnvironment({"HOME"}) + "/.aws/" + name : path;
}

}  // namespace

AwsSettings::AwsSettings()
    : profile_(FromEnvironment({"AWS_PROFILE", "AWS_DEFAULT_PROFILE"})),
      credentials_file_(SharedFile("AWS_SHARED_CREDENTIALS_FILE", "credentials")),
      config_file_(SharedFile("AWS_CONFIG_FILE", "config")) {}

AwsKeys AwsSettings::Keys() const {
  const std::string anonymous = absl::AsciiStrToLower(FromEnvironment({"AWS_NO_SIGN_REQUEST"}));
  if (anonymous == "yes" || anonymous == "true" || anonymous == "1") return {};
  AwsKeys keys{FromEnvironment({"AWS_ACCESS_KEY_ID"}), FromEnvironment({"AWS_SECRET_ACCESS_KEY"}),
               FromEnvironment({"AWS_SESSION_TOKEN"})};
  for (const std::string& path : {credentials_file_, config_file_}) {
    if (!keys.id.empty() || !keys.secret.empty()) break;
    Section section = ReadProfile(path, profile_);
    keys = {section["aws_access_key_id"], section["aws_secret_access_key"],
            section["aws_session_token"]};
  }
  if (keys.id.empty() != keys.secret.empty()) {
    Fail(EINVAL, "only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is given; give both");
  }
  if (keys.id.empty() && !profile_.empty()) {
    if (ReadProfile(credentials_file_, profile_).empty() &&
        ReadProfile(config_file_, profile_).empty()) {
      Fail(EINVAL, "there is no profile '{}' in {} or {}", profile_, credentials_file_,
           config_file_);
    }
    Fail(EINVAL,
         "{}: the profile '{}' has no keys; for a role or single sign-on, set the variables that "
         "'aws configure export-credentials --format env' prints",
         credentials_file_, profile_);
  }
  return keys;
}

std::string AwsSettings::Configured(const std::string& name) const {
  return ReadProfile(config_file_, profile_)[name];
}

std::string AwsSettings::Region() const {
  std::string region = FromEnvironment({"AWS_REGION", "AWS_DEFAULT_REGION"});
  if (region.empty()) region = Configured("region");
  return region.empty() ? "us-east-1" : region;
}

std::string AwsSettings::Endpoint() const {
  std::string endpoint = FromEnvironment({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  if (endpoint.empty()) endpoint = Configured("endpoint_url");
  while (endpoint.ends_with('/')) endpoint.pop_back();
  return endpoint.empty() || absl::StrContains(endpoint, "://") ? endpoint : "https://" + endpoint;
}

std::string AwsSettings::CaBundle() const {
  const std::string path = PathFromEnvironment({"AWS_CA_BUNDLE"});
  return path.empty() ? Configured("ca_bundle") : path;
}

}  // namespace seqfs
