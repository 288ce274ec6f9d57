#pragma once

// Stock Hadoop, in one JVM for all tests. Its failures are thrown as Error.

#include <optional>
#include <string>
#include <vector>

#include "container/format/header.h"
#include "tests/support/scratch.h"

namespace seqfs::test {

// Keys and values, serialized.
using Records = std::vector<std::pair<std::string, std::string>>;

// Serialized here, without the code under test.
std::string AsText(const std::string& text);
std::string AsBytes(const std::string& bytes);
std::string AsInt(int32_t number);
// Text keys and BytesWritable values.
Records RecordsOf(const Files& files);
// The reverse. Throws if a key is repeated.
Files FilesOf(const Records& records);

struct Encoding {
  std::string mode;   // NONE, RECORD or BLOCK.
  std::string codec;  // Its class; one of Hadoop's without the package.

  [[nodiscard]] std::vector<std::string> CreateFlags() const;
};

// NONE, and both other modes with every codec.
std::vector<Encoding> AllEncodings();

struct HadoopFile {
  std::string kind = "sequence";  // Or append, map, bloom, reversed.
  Encoding encoding{"NONE", ""};
  int parts = 0;  // Above 0 for a job's output folder, partitioned by hash.
  std::string key_class = "Text";
  std::string value_class = "BytesWritable";
};

// Whether the judge is there; says so if not.
bool HasHadoop();

void HadoopWrite(const std::string& path, const HadoopFile& how, const Records& records);
// What a job reads from the container, with checksums on.
Records HadoopScan(const std::string& container, int splits = 1);
// By MapFile.Reader.get in each part, or by MapFileOutputFormat.getEntry. Requires at most one hit.
std::vector<std::optional<std::string>> HadoopGet(const std::string& container,
                                                  const std::vector<std::string>& keys,
                                                  bool partitioned = false);
// Classes, mode, codec and metadata, separated by spaces.
std::string HadoopHeader(const std::string& file);

// What `hadoop fs -text` prints for these files.
std::string HadoopText(const std::vector<std::string>& files);
// Fills the folders "printable" and "other" with a file for each class; Samples.java has them.
void HadoopWriteSamples(const std::string& folder);
// Has `hadoop archive` put all that is in `source` into `har`.
void HadoopArchive(const std::string& source, const std::string& har);

struct Timed {
  double milliseconds;
  uint64_t count;
};

// Has Hadoop time itself: "time-get" counts the bytes for `keys`, "time-scan" the records.
Timed HadoopTime(const std::string& work, const std::string& path,
                 const std::vector<std::string>& keys);

// Checks by split scans and, where there are MapFiles, by looking up every key.
void CheckHadoopSees(const std::string& container, const Files& files);

}  // namespace seqfs::test
