#pragma once

#include <string>
#include <string_view>

namespace seqfs {

// The zip encoding that leaves the bytes of names as they are.
constexpr std::string_view kRawEncoding = "raw";

// Throws Error(EINVAL) unless `encoding` is kRawEncoding or one that iconv knows.
void CheckZipEncoding(const std::string& encoding);

}  // namespace seqfs
