#pragma once

#include <memory>
#include <string>

#include "container/base/cache.h"
#include "container/parts/reading_state.h"
#include "container/storage/storage.h"

namespace seqfs {

struct OpenPart {
  std::shared_ptr<File> raw;
  std::shared_ptr<File> checked;  // Against the `.crc` file, if there is one.
  std::shared_ptr<File> sidecar;  // That file, or null.
};

// Keeps a bounded number of parts open, so that any number fits the limit on open files.
// Thread-safe.
class FilePool {
 public:
  explicit FilePool(std::shared_ptr<Storage> storage);

  // Throws if the file was open before and another has taken its name since.
  // `is_checksummed` is as for Storage::OpenChecksummed.
  std::shared_ptr<OpenPart> Open(const std::string& path, bool is_checksummed = false);
  // The same for a file that is known to have lost its end.
  std::shared_ptr<OpenPart> OpenCut(const std::string& path);
  // How many files stay open. The `.crc` file of a part counts as one more.
  [[nodiscard]] size_t capacity() const { return open_.budget(); }
  // Shared by the pool's parts, so that it takes one descriptor.
  ReadingState& reading() { return reading_; }

 private:
  std::shared_ptr<Storage> storage_;
  Cache open_;
  ReadingState reading_;
  std::mutex mutex_;
  absl::flat_hash_map<std::string, uint64_t> marker_hashes_;  // Guarded by mutex_.
};

}  // namespace seqfs
