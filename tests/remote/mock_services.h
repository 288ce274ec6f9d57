#pragma once

// A local folder, served as each kind of remote storage does it according to its documentation.

#include "tests/remote/mock_server.h"

namespace seqfs::test {

// The ways in which correct servers differ.
struct Habits {
  bool has_etags = true;
  bool obeys_if_match = true;
  bool is_gateway = false;  // WebHDFS without DataNodes, and without paths by inode.
  size_t page_size = 1000;  // Of listings.
  uint64_t most_listed_length = UINT64_MAX;  // On HDFS, as if all files were still being written.
};

MockServer::Handler WebServerOf(const std::string& root, const Habits& habits = {});
// Each folder in `root` is a bucket. Signatures are not verified.
MockServer::Handler S3Of(const std::string& root, const Habits& habits = {});
MockServer::Handler DataNodeOf(const std::string& root);
MockServer::Handler NameNodeOf(const std::string& root, const std::string& data_node_url,
                               const Habits& habits = {});

MockReply S3Failure(int status, const std::string& code, const std::string& more_xml = "");
MockReply HadoopFailure(int status, const std::string& java_class, const std::string& message);

}  // namespace seqfs::test
