#pragma once

#include <string>

namespace seqfs {

// The delegation token for a NameNode's host in a file that `hdfs fetchdt` or YARN has written, in
// the form that WebHDFS takes. Empty if there is none: one for another host must not be sent.
std::string DelegationTokenIn(const std::string& path, const std::string& host);

}  // namespace seqfs
