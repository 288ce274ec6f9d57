#include "tests/support/hadoop.h"

#include <cstdlib>
#include <filesystem>

#include "container/base/fail.h"
#include "tests/support/process.h"

namespace seqfs::test {
namespace {

const std::string kPackage = "org.apache.hadoop.io.";

std::vector<std::string> Ask(const std::vector<std::string>& request) {
  const char* class_path = std::getenv("SEQFS_JUDGE_CLASSPATH");
  if (class_path == nullptr) Fail(ENOENT, "SEQFS_JUDGE_CLASSPATH is not set");
  static Process judge({"java", "-XX:+UseSerialGC", "-cp", class_path, "Judge"});
  std::string message = AsInt(static_cast<int32_t>(request.size()));
  for (const std::string& field : request) message += AsBytes(field);
  judge.Send(message);
  const auto receive_count = [] {
    const std::string bytes = judge.Receive(4);
    if (bytes.size() < 4) Fail(EIO, "the judge has died: {}", judge.Wait().err);
    return LoadU32(bytes.data());
  };
  std::vector<std::string> reply(receive_count());
  for (std::string& field : reply) field = judge.Receive(receive_count());
  if (reply.at(0) != "ok") Fail(EIO, "Hadoop: {}", reply.at(1));
  reply.erase(reply.begin());
  return reply;
}

bool IsOneMapFile(const std::string& container) {
  return std::filesystem::exists(container + "/data");
}

}  // namespace

std::string AsInt(int32_t number) {
  std::string bytes;
  for (const int shift : {24, 16, 8, 0}) bytes.push_back(static_cast<char>(number >> shift));
  return bytes;
}

std::string AsBytes(const std::string& bytes) {
  return AsInt(static_cast<int32_t>(bytes.size())) + bytes;
}

std::string AsText(const std::string& text) {
  if (text.size() < 128) return static_cast<char>(text.size()) + text;
  const std::string size = AsInt(static_cast<int32_t>(text.size()));
  const std::string digits = size.substr(size.find_first_not_of('\0'));
  return static_cast<char>(0x90 - digits.size()) + digits + text;
}

Records RecordsOf(const Files& files) {
  Records records;
  for (const auto& [path, content] : files) records.emplace_back(AsText(path), AsBytes(content));
  return records;
}

Files FilesOf(const Records& records) {
  Files files;
  for (const auto& [key, value] : records) {
    const auto first = static_cast<uint8_t>(key.at(0));
    const std::string path = key.substr(first < 128 ? 1 : 1 + 0x90 - first);
    if (!files.emplace(path, value.substr(4)).second) Fail(EEXIST, "the key {} is repeated", path);
  }
  return files;
}

std::vector<std::string> Encoding::CreateFlags() const {
  if (codec.empty()) return {"--create", "--compress", mode};
  return {"--create", "--compress", mode, "--codec", codec};
}

std::vector<Encoding> AllEncodings() {
  std::vector<Encoding> encodings{{"NONE", ""}};
  for (const char* mode : {"RECORD", "BLOCK"}) {
    for (const char* codec : {"DefaultCodec", "DeflateCodec", "GzipCodec", "BZip2Codec",
                              "SnappyCodec", "Lz4Codec", "ZStandardCodec"}) {
      encodings.push_back({mode, codec});
    }
  }
  return encodings;
}

bool HasHadoop() {
  return Needs(std::getenv("SEQFS_JUDGE_CLASSPATH") != nullptr,
               "Hadoop; run it through scripts/test");
}

void HadoopWrite(const std::string& path, const HadoopFile& how, const Records& records) {
  const std::string& codec = how.encoding.codec;
  std::vector<std::string> request{
      "write",
      how.kind,
      path,
      kPackage + how.key_class,
      kPackage + how.value_class,
      how.encoding.mode,
      codec.empty() || codec.contains('.') ? codec : kPackage + "compress." + codec,
      std::to_string(how.parts)};
  for (const auto& [key, value] : records) request.insert(request.end(), {key, value});
  Ask(request);
}

Records HadoopScan(const std::string& container, int splits) {
  const auto reply = Ask(
      {"scan", IsOneMapFile(container) ? container + "/data" : container, std::to_string(splits)});
  Records records;
  for (size_t i = 0; i < reply.size(); i += 2) records.emplace_back(reply[i], reply[i + 1]);
  return records;
}

std::vector<std::optional<std::string>> HadoopGet(const std::string& container,
                                                  const std::vector<std::string>& keys,
                                                  bool partitioned) {
  const char* folder_way = partitioned ? "partitioned" : "each";
  std::vector<std::string> request{"get", IsOneMapFile(container) ? "map" : folder_way, container};
  request.insert(request.end(), keys.begin(), keys.end());
  const auto reply = Ask(request);
  std::vector<std::optional<std::string>> values;
  for (size_t i = 0; i < reply.size(); i += 2) {
    REQUIRE(std::stoi(reply[i]) <= 1);
    values.push_back(reply[i] == "1" ? std::optional(reply[i + 1]) : std::nullopt);
  }
  return values;
}

std::string HadoopHeader(const std::string& file) {
  std::string text;
  for (const std::string& field : Ask({"header", file})) text += field + ' ';
  return text;
}

std::string HadoopText(const std::vector<std::string>& files) {
  std::vector<std::string> request{"fs", "-text"};
  request.append_range(files);
  return Ask(request).at(0);
}

void HadoopWriteSamples(const std::string& folder) { Ask({"samples", folder}); }

void HadoopArchive(const std::string& source, const std::string& har) {
  const std::filesystem::path path(har);
  Ask({"archive", "-archiveName", path.filename(), "-p", source, path.parent_path()});
}

Timed HadoopTime(const std::string& work, const std::string& path,
                 const std::vector<std::string>& keys) {
  std::vector<std::string> request{work, path};
  request.insert(request.end(), keys.begin(), keys.end());
  const auto reply = Ask(request);
  return {std::stod(reply.at(0)) / 1e6, std::stoull(reply.at(1))};
}

void CheckHadoopSees(const std::string& container, const Files& files) {
  for (const int splits : {1, 7}) CHECK_SAME(FilesOf(HadoopScan(container, splits)), files);
  if (!std::filesystem::is_directory(container) || files.empty()) return;
  std::vector<std::string> keys;
  for (const auto& file : files)
    keys.insert(keys.end(), {AsText(file.first), AsText(file.first + "\1")});
  const auto values = HadoopGet(container, keys);
  Records hits;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (values[i]) hits.emplace_back(keys[i], *values[i]);
  }
  CHECK_SAME(FilesOf(hits), files);
}

}  // namespace seqfs::test
