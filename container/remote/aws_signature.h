#pragma once

// Amazon's Signature Version 4, for S3. libcurl can sign too, but from 8.14 on it refuses to send a
// signed path as it is, and S3's keys are literal.

#include <ctime>
#include <string>
#include <vector>

#include "container/remote/aws_settings.h"

namespace seqfs {

// Returns `headers`, which are lines of the form "Name: value", with those added that sign them and
// a GET of `url`.
std::vector<std::string> SignedForS3(const std::string& url, std::vector<std::string> headers,
                                     const AwsKeys& keys, const std::string& region,
                                     std::time_t now);

}  // namespace seqfs
