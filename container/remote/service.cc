#include "container/remote/service.h"

#include "container/base/fail.h"

namespace seqfs {

void FailReplaced() {
  Fail(EREMCHG, "another program has replaced or removed it; open the container again");
}

void AddListed(Objects& objects, const std::string& name, const Object& object) {
  if (name.empty() || name == "." || name == ".." ||
      name.find_first_of(std::string_view("/\0", 2)) != std::string::npos) {
    Fail(EREMOTEIO, "the server lists '{}', which is not a file name", name);
  }
  objects[name] = object;
}

void CheckPageCount(size_t pages) {
  constexpr size_t kMaxPages = 1000;
  if (pages > kMaxPages) Fail(EREMOTEIO, "its listing has more than {} pages", kMaxPages);
}

void FailRepeatedPage(const std::string& directory) {
  Fail(EREMOTEIO, "{}: the server's listing does not get past one page", directory);
}

}  // namespace seqfs
