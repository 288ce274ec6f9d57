#pragma once

#include <map>
#include <stop_token>

#include "container/storage/location.h"
#include "container/storage/storage.h"

namespace seqfs {

// A file or directory on a server, in the state that it was found in.
struct Object {
  uint32_t mode = 0;
  uint64_t size = 0;
  Time mtime{};
  std::string version{};  // Differs after a replacement; empty if the server tells none.

  // What Service::Examine has added, for a server whose files can change in place.
  struct Examined {
    uint64_t listed_size = 0;  // Less than `size` for a file that is still being written.
    uint64_t end_hash = 0;     // Of the last bytes before `size`.
  };
  std::optional<Examined> examined{};
};

using Objects = std::map<std::string, Object>;  // By name.

// One protocol, for one host or bucket. Paths are URLs without secrets, as WithoutSecrets gives
// them. Thread-safe. It retries by itself, and its errors name the path.
class Service {
 public:
  virtual ~Service() = default;

  // Empty if nothing is there.
  virtual std::optional<Object> Stat(const std::string& path) = 0;
  virtual Objects List(const std::string& directory) = 0;
  // Whether a name that List leaves out is absent.
  [[nodiscard]] virtual bool ListsAll() const { return true; }
  // Gives a listed file its true size, and what Read needs to notice a change in place.
  virtual Object Examine(const std::string& /*path*/, const Object& listed) { return listed; }
  // Exactly `span`, which lies within `object`. Throws if the file is no longer that one.
  virtual std::string Read(const std::string& path, const Object& object, Span span,
                           const std::stop_token& stop) = 0;
};

std::unique_ptr<Service> NewWebService(const UrlParts& url);
std::unique_ptr<Service> NewS3Service(const UrlParts& url);
std::unique_ptr<Service> NewWebHdfsService(const UrlParts& url);

[[noreturn]] void FailReplaced();
// Checks a name that a server has listed.
void AddListed(Objects& objects, const std::string& name, const Object& object);
// Ends a listing that would go on for ever.
void CheckPageCount(size_t pages);
[[noreturn]] void FailRepeatedPage(const std::string& directory);

}  // namespace seqfs
