#pragma once

// The syntax of ~/.aws/config and ~/.aws/credentials, as the AWS CLI reads it: that of Python's
// configparser, with one level of indented blocks.

#include <map>
#include <string>
#include <vector>

namespace seqfs {

// Values by their names in lower case. One in an indented block is under "BLOCK.NAME".
using AwsValues = std::map<std::string, std::string>;

struct AwsSection {
  std::string title;  // What stands between the brackets.
  AwsValues values;
};

// The sections in their order; none if there is no such file. Throws if it cannot be read, or has a
// line that the AWS CLI rejects. Errors give the line's number and never its text, which may be a
// secret.
std::vector<AwsSection> ReadAwsFile(const std::string& path);

}  // namespace seqfs
