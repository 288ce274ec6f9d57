#pragma once

#include <string>

namespace seqfs {

struct AwsKeys {
  std::string id;  // Empty for anonymous access.
  std::string secret;
  std::string session_token;
};

// What the AWS_* variables and the shared files say, in the AWS CLI's order of precedence. Where
// the CLI would get keys in a way that seqfs does not have, the call throws and names the setting.
// No metadata service is ever asked. Each call reads the files anew, since other programs renew the
// keys in them.
class AwsSettings {
 public:
  AwsSettings();

  [[nodiscard]] AwsKeys Keys() const;
  [[nodiscard]] std::string Region() const;
  [[nodiscard]] std::string Endpoint() const;  // Empty for Amazon's own.
  [[nodiscard]] std::string CaBundle() const;

 private:
  class Profile;

  std::string profile_;  // Empty unless one was named.
  std::string credentials_file_;
  std::string config_file_;
};

}  // namespace seqfs
