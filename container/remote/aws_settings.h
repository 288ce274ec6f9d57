#pragma once

#include <string>

namespace seqfs {

struct AwsKeys {
  std::string id;  // Empty for anonymous access.
  std::string secret;
  std::string session_token;
};

// What the AWS_* variables and the shared files say. No metadata service is ever asked.
class AwsSettings {
 public:
  AwsSettings();

  // Reads the files anew, since other programs renew the keys in them.
  [[nodiscard]] AwsKeys Keys() const;
  [[nodiscard]] std::string Region() const;
  [[nodiscard]] std::string Endpoint() const;  // Empty for Amazon's own.
  [[nodiscard]] std::string CaBundle() const;

 private:
  [[nodiscard]] std::string Configured(const std::string& name) const;

  std::string profile_;  // Empty unless one was named.
  std::string credentials_file_;
  std::string config_file_;
};

}  // namespace seqfs
