#pragma once

#include <atomic>

#include "container/base/cache.h"
#include "container/remote/service.h"

namespace seqfs {

// What the files of one remote storage share.
struct Remote {
  std::unique_ptr<Service> service;
  std::shared_ptr<Cache> cache;
  uint64_t cache_owner = Cache::NewOwner();
  std::atomic<uint64_t> bytes_on_their_way = 0;
};

// Reads `object` in blocks through the cache. Blocks that are missing and near each other take one
// request, and nobody waits for a block that it does not need. A read that fails throws
// an Error of the kind kServer.
std::shared_ptr<File> OpenRemoteFile(std::shared_ptr<Remote> remote, std::string path,
                                     Object object);

}  // namespace seqfs
