#pragma once

#include "container/base/cache.h"
#include "container/storage/storage.h"

namespace seqfs {

// The read-only storage that holds the container at `url`. Resolve gives that URL without its
// secrets, and all other paths follow from it. Of a file that is still being written, Stat and
// List may give too small a size; the open file has the true one.
std::shared_ptr<Storage> RemoteStorage(const std::string& url, std::shared_ptr<Cache> cache);

}  // namespace seqfs
