#include "tests/remote/mock_services.h"

#include <sys/stat.h>

#include <array>
#include <ctime>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "container/storage/storage.h"

namespace seqfs::test {
namespace {

using Status = struct stat;

constexpr std::string_view kWebHdfsPrefix = "/webhdfs/v1";
constexpr std::string_view kInodePrefix = "/.reserved/.inodes/";
// Real tokens are Base64, so they need escaping in a query.
constexpr std::string_view kTokenPrefix = "1+/=";

std::optional<Status> StatusOf(const std::string& path) {
  Status status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return status;
}

std::string TimeOf(const Status& status, const char* format) {
  tm parts{};
  gmtime_r(&status.st_mtime, &parts);
  std::array<char, 64> text{};
  return {text.data(), strftime(text.data(), text.size(), format, &parts)};
}

std::string EtagOf(const Status& status) {
  return '"' + std::to_string(status.st_ino) + '-' + std::to_string(status.st_mtime) + '"';
}

// As far as the file has them.
std::string BytesOf(const std::string& path, uint64_t offset, uint64_t length) {
  const auto file = LocalStorage()->Open(path);
  if (offset >= file->Size()) return "";
  return file->Read({offset, std::min(length, file->Size() - offset)});
}

MockReply ServeFile(const std::string& path, const MockRequest& request, const Habits& habits) {
  const auto status = StatusOf(path);
  if (!status || !S_ISREG(status->st_mode)) return {404, "<html>Not Found</html>"};
  Fields headers{{"Last-Modified", TimeOf(*status, "%a, %d %b %Y %H:%M:%S GMT")}};
  if (habits.has_etags) headers["ETag"] = EtagOf(*status);
  const std::string wanted = request.Header("if-match");
  if (habits.obeys_if_match && !wanted.empty() && wanted != EtagOf(*status)) return {412};

  const uint64_t size = status->st_size;
  const std::string range = request.Header("range");
  if (range.empty()) return {200, BytesOf(path, 0, size), headers};
  const size_t dash = range.find('-');
  const std::string from = range.substr(range.find('=') + 1, dash - range.find('=') - 1);
  const std::string to = range.substr(dash + 1);
  const uint64_t first =
      from.empty() ? size - std::min<uint64_t>(size, std::stoull(to)) : std::stoull(from);
  if (first >= size) return {416, "", {{"Content-Range", "bytes */" + std::to_string(size)}}};
  const uint64_t last =
      from.empty() || to.empty() ? size - 1 : std::min<uint64_t>(size - 1, std::stoull(to));
  headers["Content-Range"] =
      "bytes " + std::to_string(first) + '-' + std::to_string(last) + '/' + std::to_string(size);
  return {206, BytesOf(path, first, last - first + 1), headers};
}

std::string Element(const std::string& name, const std::string& content) {
  return '<' + name + '>' + content + "</" + name + '>';
}

// Amazon's form of encoding-type=url has a plus for a space.
std::string ListedKey(const std::string& key, bool as_url) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string text;
  for (const char letter : key) {
    const auto byte = static_cast<unsigned char>(letter);
    if (std::isalnum(byte) || Contains("/-_.", {letter})) {
      text += letter;
    } else if (!as_url) {
      text += byte < 128 ? "&#" + std::to_string(byte) + ';' : std::string{letter};
    } else {
      text += letter == ' ' ? "+" : std::string{'%', kDigits[byte >> 4], kDigits[byte & 15]};
    }
  }
  return text;
}

MockReply ListObjects(const std::string& bucket, const MockRequest& request, size_t page_size) {
  const std::string prefix = request.Parameter("prefix");
  const std::string token = request.Parameter("continuation-token");
  const bool as_url = request.Parameter("encoding-type") == "url";
  if (!token.empty() && !token.starts_with(kTokenPrefix)) return S3Failure(400, "InvalidArgument");
  if (request.parameters.contains("max-keys"))
    page_size = std::min<size_t>(page_size, std::stoull(request.Parameter("max-keys")));

  std::set<std::string> keys;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(bucket)) {
    const std::string key = entry.path().string().substr(bucket.size() + 1);
    if (!entry.is_regular_file() || !key.starts_with(prefix)) continue;
    const size_t slash = key.find('/', prefix.size());
    const bool is_grouped = slash != std::string::npos && request.Parameter("delimiter") == "/";
    keys.insert(is_grouped ? key.substr(0, slash + 1) : key);
  }
  const std::vector<std::string> sorted(keys.begin(), keys.end());
  const size_t first = token.empty() ? 0 : std::stoull(token.substr(kTokenPrefix.size()));
  const size_t end = std::min(sorted.size(), first + page_size);
  std::string objects;
  std::string folders;
  for (size_t i = first; i < end; ++i) {
    const std::string key = ListedKey(sorted[i], as_url);
    if (key.ends_with('/')) {
      folders += Element("CommonPrefixes", Element("Prefix", key));
      continue;
    }
    const Status status = StatusOf(bucket + '/' + sorted[i]).value();
    objects +=
        Element("Contents", Element("Key", key) +
                                Element("LastModified", TimeOf(status, "%Y-%m-%dT%H:%M:%S.000Z")) +
                                Element("ETag", ListedKey(EtagOf(status), false)) +
                                Element("Size", std::to_string(status.st_size)));
  }
  std::string head = Element("Prefix", ListedKey(prefix, as_url)) +
                     Element("KeyCount", std::to_string(end - first)) +
                     Element("IsTruncated", end < sorted.size() ? "true" : "false");
  if (as_url) head += Element("EncodingType", "url");
  if (end < sorted.size())
    head += Element("NextContinuationToken", std::string(kTokenPrefix) + std::to_string(end));
  return {200, R"(<?xml version="1.0" encoding="UTF-8"?>)"
               R"(<ListBucketResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/">)" +
                   head + objects + folders + "</ListBucketResult>"};
}

// Empty if there is no such file.
std::string LocalPathOf(const std::string& root, const MockRequest& request, bool knows_inodes) {
  const std::string path = request.path.substr(kWebHdfsPrefix.size());
  if (!knows_inodes || !path.starts_with(kInodePrefix))
    return StatusOf(root + path) ? root + path : "";
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
    if (std::to_string(StatusOf(entry.path()).value().st_ino) == path.substr(kInodePrefix.size()))
      return entry.path();
  }
  return "";
}

MockReply NoSuchFile(const MockRequest& request) {
  return HadoopFailure(404, "java.io.FileNotFoundException",
                       "File does not exist: " + request.path.substr(kWebHdfsPrefix.size()));
}

nlohmann::json FileStatusOf(const std::string& path, const std::string& suffix,
                            const Habits& habits) {
  const Status status = StatusOf(path).value();
  const bool is_folder = S_ISDIR(status.st_mode);
  return {{"accessTime", 0},
          {"blockSize", is_folder ? 0 : 128 << 20},
          {"fileId", status.st_ino},
          {"group", "supergroup"},
          {"length", is_folder ? 0 : std::min<uint64_t>(status.st_size, habits.most_listed_length)},
          {"modificationTime", status.st_mtime * 1000},
          {"owner", "hadoop"},
          {"pathSuffix", suffix},
          {"permission", is_folder ? "755" : "644"},
          {"replication", is_folder ? 0 : 1},
          {"type", is_folder ? "DIRECTORY" : "FILE"}};
}

MockReply ListBatch(const std::string& path, const std::string& after, const Habits& habits) {
  nlohmann::json page = nlohmann::json::array();
  size_t remaining = 0;
  if (std::filesystem::is_directory(path)) {
    for (const DirectoryEntry& entry : LocalStorage()->List(path)) {
      if (entry.name <= after) continue;
      if (page.size() < habits.page_size) {
        page.push_back(FileStatusOf(path + '/' + entry.name, entry.name, habits));
      } else {
        ++remaining;
      }
    }
  } else {
    page.push_back(FileStatusOf(path, "", habits));
  }
  nlohmann::json reply;
  reply["DirectoryListing"]["partialListing"]["FileStatuses"]["FileStatus"] = page;
  reply["DirectoryListing"]["remainingEntries"] = remaining;
  return {200, reply.dump()};
}

MockReply OpenRange(const std::string& path, const MockRequest& request) {
  const std::string length = request.Parameter("length");
  return {200, BytesOf(path, std::stoull('0' + request.Parameter("offset")),
                       length.empty() ? UINT64_MAX : std::stoull(length))};
}

}  // namespace

MockServer::Handler WebServerOf(const std::string& root, const Habits& habits) {
  return
      [=](const MockRequest& request) { return ServeFile(root + request.path, request, habits); };
}

MockServer::Handler S3Of(const std::string& root, const Habits& habits) {
  return [=](const MockRequest& request) {
    const std::string bucket = root + request.path.substr(0, request.path.find('/', 1));
    if (!StatusOf(bucket)) return S3Failure(404, "NoSuchBucket");
    if (request.Parameter("list-type") == "2")
      return ListObjects(bucket, request, habits.page_size);
    MockReply reply = ServeFile(root + request.path, request, habits);
    if (reply.status == 404) return S3Failure(404, "NoSuchKey");
    if (reply.status == 412) return S3Failure(412, "PreconditionFailed");
    if (reply.status == 416) return S3Failure(416, "InvalidRange");
    return reply;
  };
}

MockServer::Handler DataNodeOf(const std::string& root) {
  return [=](const MockRequest& request) {
    if (!request.parameters.contains("namenoderpcaddress"))
      return HadoopFailure(400, "java.lang.IllegalArgumentException", "namenoderpcaddress");
    const std::string path = LocalPathOf(root, request, true);
    return path.empty() ? NoSuchFile(request) : OpenRange(path, request);
  };
}

MockServer::Handler NameNodeOf(const std::string& root, const std::string& data_node_url,
                               const Habits& habits) {
  return [=](const MockRequest& request) -> MockReply {
    const std::string path = LocalPathOf(root, request, !habits.is_gateway);
    if (path.empty()) return NoSuchFile(request);
    const std::string operation = request.Parameter("op");
    if (operation == "GETFILESTATUS")
      return {200, nlohmann::json{{"FileStatus", FileStatusOf(path, "", habits)}}.dump()};
    if (operation == "LISTSTATUS_BATCH")
      return ListBatch(path, request.Parameter("startafter"), habits);
    if (operation != "OPEN")
      return HadoopFailure(400, "java.lang.IllegalArgumentException", "No enum constant");
    if (habits.is_gateway) return OpenRange(path, request);
    const uint64_t listed = FileStatusOf(path, "", habits).at("length");
    if (listed > 0 && std::stoull('0' + request.Parameter("offset")) >= listed)
      return HadoopFailure(403, "java.io.IOException", "Offset out of the range");
    return RedirectTo(data_node_url + request.target + "&namenoderpcaddress=cluster");
  };
}

MockReply S3Failure(int status, const std::string& code, const std::string& more_xml) {
  return {status,
          Element("Error", Element("Code", code) + Element("Message", "Sorry.") + more_xml)};
}

MockReply HadoopFailure(int status, const std::string& java_class, const std::string& message) {
  nlohmann::json reply;
  reply["RemoteException"] = {{"exception", java_class.substr(java_class.rfind('.') + 1)},
                              {"javaClassName", java_class},
                              {"message", message}};
  return {status, reply.dump()};
}

}  // namespace seqfs::test
