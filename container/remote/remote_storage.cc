#include "container/remote/remote_storage.h"

#include <absl/container/node_hash_map.h>
#include <unistd.h>

#include <filesystem>

#include "container/base/fail.h"
#include "container/base/hash.h"
#include "container/base/path.h"
#include "container/remote/remote_file.h"

namespace seqfs {
namespace {

// As Hadoop's Path reads it. What ".." means to a web server is its own affair.
UrlParts Normal(const std::string& location) {
  UrlParts url(location);
  if (url.scheme.starts_with("http")) {
    url.path = url.path.substr(0, url.path.find('#'));
  } else if (!url.scheme.starts_with("s3")) {
    url.path = std::filesystem::path(url.path).lexically_normal();
  }
  while (url.path.ends_with('/')) url.path.pop_back();
  return url;
}

std::unique_ptr<Service> ServiceFor(const UrlParts& url, const std::string& name) {
  if (url.scheme == "hdfs" || url.scheme == "viewfs") {
    const std::string host = url.authority.substr(0, url.authority.rfind(':'));
    Fail(ENOTSUP, "{}: HDFS is read through the NameNode's HTTP port; try webhdfs://{}:9870{}",
         name, host.empty() ? "NAMENODE" : host, url.path);
  }
  if (url.scheme == "file") Fail(EINVAL, "{}: give the plain path, {}", name, url.path);
  if (url.authority.empty()) Fail(EINVAL, "{}: the URL names no host or bucket", name);
  if (url.scheme == "webhdfs" || url.scheme == "swebhdfs") return NewWebHdfsService(url);
  if (url.scheme == "s3" || url.scheme == "s3a" || url.scheme == "s3n") return NewS3Service(url);
  if (url.scheme == "http" || url.scheme == "https") return NewWebService(url);
  Fail(ENOTSUP, "{}: unknown kind of URL; use webhdfs, swebhdfs, s3, s3a, http or https", name);
}

// Asks about each name once. So a container stays in the state that it was opened in, and a file
// that is opened again has to be the same one.
class SnapshotStorage final : public Storage {
 public:
  SnapshotStorage(const std::string& location, std::shared_ptr<Cache> cache)
      : container_(Resolve(location)) {
    remote_->service = ServiceFor(Normal(location), container_);
    remote_->cache = std::move(cache);
  }

  [[nodiscard]] bool IsRemote() const override { return true; }

  std::string Resolve(const std::string& path) override {
    const UrlParts url = Normal(path);
    return url.scheme + "://" + url.authority + url.path;
  }

  std::optional<Attributes> Stat(const std::string& path) override {
    const auto object = Find(path);
    return object ? std::optional(Describe(*object)) : std::nullopt;
  }

  std::vector<DirectoryEntry> List(const std::string& directory) override {
    std::vector<DirectoryEntry> entries;
    for (const auto& [name, object] : Listing(directory)) {
      entries.push_back({name, Describe(object)});
    }
    return entries;
  }

  std::shared_ptr<File> Open(const std::string& path) override {
    if (IsInHiddenFolder(path)) return OpenChecksummed(path);
    const Object listed = FindFile(path);
    return OpenRemoteFile(remote_, path, Once(examined_, path, [&] {
                            return remote_->service->Examine(path, listed);
                          }));
  }

  std::shared_ptr<File> OpenChecksummed(const std::string& path) override {
    return OpenRemoteFile(remote_, path, FindFile(path));
  }

 private:
  static Attributes Describe(const Object& object) {
    // As on a disk, a file that has replaced another has another number.
    return {.inode = S_ISREG(object.mode) ? Hash(object.version) : 0,
            .mode = object.mode,
            .uid = geteuid(),
            .gid = getegid(),
            .size = object.size,
            .atime = object.mtime,
            .mtime = object.mtime,
            .ctime = object.mtime};
  }

  // Those files are seqfs's own. They arrive whole and have checksums, so that examining them would
  // only cost requests.
  [[nodiscard]] bool IsInHiddenFolder(const std::string& path) const {
    const std::string_view folder = DirectoryOf(path);
    return folder != container_ && folder != DirectoryOf(container_) &&
           NameOf(folder).find_first_of("._") == 0;
  }

  template <class Answer>
  const Answer& Once(absl::node_hash_map<std::string, Answer>& answers, const std::string& path,
                     const auto& ask) {
    std::unique_lock lock(mutex_);
    if (const auto known = answers.find(path); known != answers.end()) return known->second;
    lock.unlock();
    Answer answer = ask();
    lock.lock();
    return answers.try_emplace(path, std::move(answer)).first->second;
  }

  const Objects& Listing(const std::string& directory) {
    return Once(listings_, directory, [&] { return remote_->service->List(directory); });
  }

  // One listing answers for all of its names. But the container may lie in a huge folder.
  bool IsFoundByListing(const std::string& directory) {
    const std::lock_guard lock(mutex_);
    return remote_->service->ListsAll() &&
           (listings_.contains(directory) || directory == container_ ||
            (directory + '/').find('/', DirectoryOf(container_).size() + 1) != std::string::npos);
  }

  Object FindFile(const std::string& path) {
    auto listed = Find(path);
    if (!listed || !S_ISREG(listed->mode)) FailSystem(path, "open", ENOENT);
    return std::move(*listed);
  }

  std::optional<Object> Find(const std::string& path) {
    const std::string directory(DirectoryOf(path));
    if (path == container_ || !IsFoundByListing(directory)) {
      return Once(statuses_, path, [&] { return remote_->service->Stat(path); });
    }
    if (const auto parent = Find(directory); !parent || !S_ISDIR(parent->mode)) return std::nullopt;
    const Objects& objects = Listing(directory);
    const auto found = objects.find(std::string(NameOf(path)));
    return found != objects.end() ? std::optional(found->second) : std::nullopt;
  }

  const std::string container_;
  const std::shared_ptr<Remote> remote_ = std::make_shared<Remote>();
  std::mutex mutex_;  // Guards all below, whose values never change or move.
  absl::node_hash_map<std::string, std::optional<Object>> statuses_;
  absl::node_hash_map<std::string, Objects> listings_;
  absl::node_hash_map<std::string, Object> examined_;
};

}  // namespace

std::shared_ptr<Storage> RemoteStorage(const std::string& url, std::shared_ptr<Cache> cache) {
  return std::make_shared<SnapshotStorage>(url, std::move(cache));
}

}  // namespace seqfs
