#include "container/remote/aws_settings.h"

#include <absl/strings/match.h>
#include <pwd.h>
#include <unistd.h>

#include <iomanip>
#include <optional>
#include <sstream>

#include "container/base/fail.h"
#include "container/base/text.h"
#include "container/remote/aws_file.h"
#include "container/remote/environment.h"

namespace seqfs {
namespace {

constexpr std::string_view kHowToGetKeys =
    "set the variables that 'aws configure export-credentials --format env' prints, or "
    "AWS_NO_SIGN_REQUEST=yes for a public bucket";

std::string SharedFile(const char* variable, const std::string& name) {
  std::string path = FromEnvironment({variable});
  if (path.empty()) path = "~/.aws/" + name;
  if (path.starts_with("~/")) {
    std::string home = FromEnvironment({"HOME"});
    if (const passwd* own = home.empty() ? getpwuid(geteuid()) : nullptr) home = own->pw_dir;
    path.replace(0, 1, home);
  }
  return std::filesystem::absolute(path);  // A daemon leaves its working directory.
}

// Whether a title of the config file is "KIND NAME". The name may be in quotes.
bool HasTitle(const AwsSection& section, std::string_view kind, std::string_view name) {
  std::istringstream title(section.title);
  std::string first;
  std::string second;
  title >> first >> std::ws;
  title >> std::quoted(second, title.peek() == '\'' ? '\'' : '"');
  return first == kind && second == name && (title >> std::ws).eof();
}

std::string ValueIn(const AwsValues& values, const std::string& name) {
  const auto found = values.find(name);
  return found != values.end() ? found->second : std::string();
}

void RefuseVariables(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (FromEnvironment({name}).empty()) continue;
    Fail(ENOTSUP, "{} is set, and seqfs cannot get keys in that way; {}", name, kHowToGetKeys);
  }
}

// `source` says where they are from. Empty if it has none.
std::optional<AwsKeys> CheckedKeys(AwsKeys keys, std::string_view source) {
  if (keys.id.empty() && keys.secret.empty()) return std::nullopt;
  if (keys.id.empty() || keys.secret.empty()) {
    Fail(EINVAL, "{}: only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is given; give both",
         source);
  }
  if (!IsPrintable(keys.id + keys.secret + keys.session_token)) {
    Fail(EINVAL, "{}: an AWS key has a line break or another control character in it", source);
  }
  return keys;
}

// One profile's settings in one of the two files.
struct ProfileInFile {
  [[nodiscard]] std::optional<AwsKeys> Keys() const {
    std::string token = ValueIn(values, "aws_session_token");
    if (token.empty()) token = ValueIn(values, "aws_security_token");
    return CheckedKeys(
        {ValueIn(values, "aws_access_key_id"), ValueIn(values, "aws_secret_access_key"), token},
        path);
  }

  std::string path;
  AwsValues values{};
};

}  // namespace

// The chosen profile as both files have it now.
class AwsSettings::Profile {
 public:
  explicit Profile(const AwsSettings& settings)
      : credentials{settings.credentials_file_},
        config{settings.config_file_},
        name_(settings.profile_.empty() ? "default" : settings.profile_),
        config_sections_(ReadAwsFile(config.path)) {
    bool is_found = false;
    for (AwsSection& section : ReadAwsFile(credentials.path)) {
      if (section.title != name_) continue;
      credentials.values = std::move(section.values);
      is_found = true;
    }
    for (const AwsSection& section : config_sections_) {
      if (HasTitle(section, "profile", name_) || (name_ == "default" && section.title == name_)) {
        config.values = section.values;
        is_found = true;
      }
    }
    if (!is_found && !settings.profile_.empty()) {
      Fail(EINVAL, "there is no profile '{0}': no [{0}] in {1}, and no [profile {0}] in {2}", name_,
           credentials.path, config.path);
    }
  }

  [[nodiscard]] std::string Value(const std::string& name) const {
    const ProfileInFile& file = FileWith(name);
    std::string value = ValueIn(file.values, name);
    if (!IsPrintable(value)) {
      Fail(EINVAL, "{}: '{}' in the profile '{}' goes on over an indented line", file.path, name,
           name_);
    }
    return value;
  }

  void Refuse(std::initializer_list<const char*> names) const {
    for (const char* name : names) {
      if (!FileWith(name).values.contains(name)) continue;
      Fail(ENOTSUP, "{}: the profile '{}' has '{}', and seqfs cannot get keys in that way; {}",
           FileWith(name).path, name_, name, kHowToGetKeys);
    }
  }

  [[nodiscard]] std::string Endpoint() const {
    std::string endpoint = EndpointUnderServices();
    if (endpoint.empty()) endpoint = Value("endpoint_url");
    if (endpoint.empty()) RefuseMisplacedEndpoint();
    return endpoint;
  }

  ProfileInFile credentials;
  ProfileInFile config;

 private:
  [[nodiscard]] const ProfileInFile& FileWith(const std::string& name) const {
    return credentials.values.contains(name) ? credentials : config;
  }

  [[nodiscard]] std::string EndpointUnderServices() const {
    const std::string services = Value("services");
    if (services.empty()) return {};
    for (const AwsSection& section : config_sections_) {
      if (!HasTitle(section, "services", services) || section.values.empty()) continue;
      if (section.values.contains("endpoint_url")) {
        Fail(EINVAL, "{}: 'endpoint_url' in [{}] has to be indented below 's3 ='", config.path,
             section.title);
      }
      return ValueIn(section.values, "s3.endpoint_url");
    }
    Fail(EINVAL, "{}: there are no settings under [services {}], which the profile '{}' names",
         config.path, services, name_);
  }

  // The AWS CLI passes over these and asks Amazon, which their author cannot have meant.
  void RefuseMisplacedEndpoint() const {
    const auto refuse = [&](const std::string& path, const std::string& place) {
      Fail(EINVAL, "{}: 'endpoint_url' has no effect {}; put it right under [{}{}] in {}", path,
           place, name_ == "default" ? "" : "profile ", name_, config.path);
    };
    for (const ProfileInFile* file : {&credentials, &config}) {
      if (file->values.contains("s3.endpoint_url")) refuse(file->path, "in a profile's 's3' block");
    }
    const auto refuse_under = [&](const std::string& path, const AwsSection& section) {
      const bool is_meant =
          absl::StripAsciiWhitespace(section.title) == name_ || HasTitle(section, "profile", name_);
      if (is_meant && !ValueIn(section.values, "endpoint_url").empty()) {
        refuse(path, "under this [" + section.title + ']');
      }
    };
    for (const AwsSection& section : config_sections_) refuse_under(config.path, section);
    for (const AwsSection& section : ReadAwsFile(credentials.path)) {
      refuse_under(credentials.path, section);
    }
  }

  std::string name_;
  std::vector<AwsSection> config_sections_;
};

AwsSettings::AwsSettings()
    : profile_(FromEnvironment({"AWS_PROFILE", "AWS_DEFAULT_PROFILE"})),
      credentials_file_(SharedFile("AWS_SHARED_CREDENTIALS_FILE", "credentials")),
      config_file_(SharedFile("AWS_CONFIG_FILE", "config")) {}

AwsKeys AwsSettings::Keys() const {
  const std::string anonymous = absl::AsciiStrToLower(FromEnvironment({"AWS_NO_SIGN_REQUEST"}));
  if (anonymous == "yes" || anonymous == "true" || anonymous == "1") return {};
  if (const auto keys = CheckedKeys(
          {FromEnvironment({"AWS_ACCESS_KEY_ID"}), FromEnvironment({"AWS_SECRET_ACCESS_KEY"}),
           FromEnvironment({"AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN"})},
          "the environment")) {
    return *keys;
  }
  const Profile profile(*this);
  profile.Refuse({"role_arn", "web_identity_token_file", "sso_account_id", "sso_role_name"});
  RefuseVariables({"AWS_WEB_IDENTITY_TOKEN_FILE"});
  if (const auto keys = profile.credentials.Keys()) return *keys;
  profile.Refuse({"login_session", "credential_process"});
  if (const auto keys = profile.config.Keys()) return *keys;
  RefuseVariables({"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"});
  if (!profile_.empty()) {
    Fail(EINVAL, "{}: the profile '{}' has no keys; {}", credentials_file_, profile_,
         kHowToGetKeys);
  }
  return {};
}

std::string AwsSettings::Region() const {
  std::string region = FromEnvironment({"AWS_REGION", "AWS_DEFAULT_REGION"});
  if (region.empty()) region = Profile(*this).Value("region");
  return region.empty() ? "us-east-1" : region;
}

std::string AwsSettings::Endpoint() const {
  const Profile profile(*this);
  std::string is_ignored = FromEnvironment({"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"});
  if (is_ignored.empty()) is_ignored = profile.Value("ignore_configured_endpoint_urls");
  if (absl::EqualsIgnoreCase(is_ignored, "true")) return {};
  std::string endpoint = FromEnvironment({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  if (endpoint.empty()) endpoint = profile.Endpoint();
  if (endpoint.empty()) return {};
  while (endpoint.ends_with('/')) endpoint.pop_back();
  return absl::StrContains(endpoint, "://") ? endpoint : "https://" + endpoint;
}

std::string AwsSettings::CaBundle() const {
  std::string path = FromEnvironment({"AWS_CA_BUNDLE"});
  if (path.empty()) path = Profile(*this).Value("ca_bundle");
  return path.empty() ? path : std::filesystem::absolute(path).string();
}

}  // namespace seqfs
