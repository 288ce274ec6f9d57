#include "container/parts/file_pool.h"

#include <sys/resource.h>

#include <algorithm>

#include "container/base/fail.h"
#include "container/base/hash.h"
#include "container/format/crc_sidecar.h"
#include "container/format/header.h"

namespace seqfs {
namespace {

// In descriptors. A commit or a refresh has two pools.
uint64_t PoolSize() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::clamp<uint64_t>(limit.rlim_cur / 4, 8, 2048);
}

uint64_t HashOfHeader(const File& file) {
  try {
    return Hash(ReadHeader(file).marker);
  } catch (const Error&) {
    return 0;
  }
}

}  // namespace

FilePool::FilePool(std::shared_ptr<Storage> storage)
    : storage_(std::move(storage)), open_(PoolSize()) {}

std::shared_ptr<OpenPart> FilePool::Open(const std::string& path, bool is_checksummed) {
  const Cache::Key key{Hash(path), Hash(path, 1), 0};
  if (auto found = open_.Find<OpenPart>(key)) return found;

  auto part = std::make_shared<OpenPart>();
  part->raw = part->checked =
      is_checksummed ? storage_->OpenChecksummed(path) : storage_->Open(path);
  if (!storage_->IsRemote()) {
    const uint64_t hash = HashOfHeader(*part->raw);
    const std::lock_guard lock(mutex_);
    if (marker_hashes_.try_emplace(path, hash).first->second != hash) {
      Fail(EIO, "{}: another program has replaced it; open the container again", path);
    }
  }
  const std::string sidecar = SidecarPath(path);
  if (const auto found = storage_->Stat(sidecar); found && found->IsRegular()) {
    part->sidecar = storage_->Open(sidecar);
    part->checked = CheckAgainstSidecar(part->raw, part->sidecar);
  }
  open_.Insert(key, part, part->sidecar ? 2 : 1);
  return part;
}

std::shared_ptr<OpenPart> FilePool::OpenCut(const std::string& path) {
  const Cache::Key key{Hash(path), Hash(path, 1), 1};
  if (auto found = open_.Find<OpenPart>(key)) return found;
  auto part = std::make_shared<OpenPart>(*Open(path));
  if (part->sidecar) part->checked = CheckAgainstSidecar(part->raw, part->sidecar, true);
  open_.Insert(key, part, part->sidecar ? 2 : 1);
  return part;
}

}  // namespace seqfs
