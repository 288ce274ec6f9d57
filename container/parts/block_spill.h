#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <mutex>
#include <optional>

#include "container/base/cache.h"
#include "container/storage/storage.h"

namespace seqfs {

// Files that are read in another order than they are stored in would each cost a whole block, once
// the blocks outgrow the cache. So a block that has to be decoded a second time is kept, decoded,
// in a temporary file of bounded size. Thread-safe.
class BlockSpill {
 public:
  struct Kept {
    std::shared_ptr<File> file;
    Span span;
  };

  std::optional<Kept> Find(const Cache::Key& block);
  // Never fails: a block that cannot be kept is decoded again.
  void NoteDecoded(const Cache::Key& block, std::string_view plain);

 private:
  std::mutex mutex_;  // Guards all below.
  absl::flat_hash_map<Cache::Key, std::optional<Span>> blocks_;
  std::shared_ptr<WritableFile> file_;
  uint64_t size_ = 0;
  bool is_full_ = false;
};

}  // namespace seqfs
