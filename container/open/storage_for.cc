#include "container/open/storage_for.h"

#include "container/base/fail.h"
#include "container/remote/remote_storage.h"
#include "container/storage/location.h"

namespace seqfs {

std::shared_ptr<Storage> StorageFor(const std::string& location,
                                    [[maybe_unused]] std::shared_ptr<Cache> cache) {
  if (!IsUrl(location)) return LocalStorage();
#if SEQFS_REMOTE
  return RemoteStorage(location, std::move(cache));
#else
  Fail(ENOTSUP, "{}: this seqfs was built without URLs; download it, or build with SEQFS_REMOTE=ON",
       WithoutSecrets(location));
#endif
}

}  // namespace seqfs
