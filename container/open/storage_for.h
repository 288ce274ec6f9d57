#pragma once

#include "container/base/cache.h"
#include "container/storage/storage.h"

namespace seqfs {

// The storage that holds a path or a URL. What a remote one downloads goes into `cache`.
std::shared_ptr<Storage> StorageFor(const std::string& location, std::shared_ptr<Cache> cache);

}  // namespace seqfs
