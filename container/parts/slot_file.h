#pragma once

#include <absl/container/btree_set.h>

#include <memory>
#include <mutex>
#include <vector>

#include "container/base/bytes.h"
#include "container/storage/storage.h"

namespace seqfs {

// One temporary file, lent out in slots of a fixed size, so that any number of users take only one
// descriptor. A slot that is given back frees its disk space, and is the first to be used again.
// Thread-safe.
class SlotFile {
 public:
  static constexpr uint64_t kSlotSize = 256 * kKiB;

  // Writes at most kSlotSize bytes into a free slot, and returns that slot's offset in the file.
  uint64_t Store(std::string_view bytes);
  void GiveBack(std::vector<uint64_t> slots);
  [[nodiscard]] const File& file() const { return *file_; }

 private:
  uint64_t TakeSlot();

  const std::shared_ptr<WritableFile> file_ = TemporaryFile();
  std::mutex mutex_;  // Guards both below.
  absl::btree_set<uint64_t> free_slots_;
  uint64_t end_ = 0;
};

// A sequence of bytes that is written once into a SlotFile, and is then read by any thread. It
// gives its slots back when it is destroyed.
class SlottedBytes final : public File {
 public:
  explicit SlottedBytes(std::shared_ptr<SlotFile> file) : file_(std::move(file)) {}
  SlottedBytes(const SlottedBytes&) = delete;
  SlottedBytes& operator=(const SlottedBytes&) = delete;
  ~SlottedBytes() override;

  void Append(std::string_view bytes);
  // Ends the writing. Only then can the bytes be read.
  void Finish();

  [[nodiscard]] uint64_t Size() const override { return size_; }
  size_t ReadAt(uint64_t offset, std::span<char> out) const override;

 private:
  void StorePending();

  std::shared_ptr<SlotFile> file_;
  std::vector<uint64_t> slots_;
  std::string pending_;
  uint64_t size_ = 0;
};

}  // namespace seqfs
