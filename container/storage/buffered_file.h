#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "container/base/bytes.h"
#include "container/storage/storage.h"

namespace seqfs {

// Gathers small appends to an empty scratch file. A write's failure may show in a later call.
class BufferedFile final : public WritableFile {
 public:
  explicit BufferedFile(std::shared_ptr<WritableFile> file) : file_(std::move(file)) {}

  [[nodiscard]] uint64_t Size() const override { return Flushed().Size(); }
  size_t ReadAt(uint64_t offset, std::span<char> out) const override {
    return Flushed().ReadAt(offset, out);
  }
  void Truncate(uint64_t size) override { Flushed().Truncate(size); }
  void Sync() override { Flushed().Sync(); }

  void WriteAt(uint64_t offset, std::string_view bytes) override {
    const std::lock_guard lock(mutex_);
    if (offset != start_ + buffer_.size() || buffer_.size() >= 256 * kKiB) {
      Flush();
      start_ = offset;
    }
    buffer_.append(bytes);
  }

 private:
  void Flush() const {
    if (buffer_.empty()) return;
    file_->WriteAt(start_, buffer_);
    buffer_.clear();
  }

  WritableFile& Flushed() const {
    const std::lock_guard lock(mutex_);
    Flush();
    return *file_;
  }

  std::shared_ptr<WritableFile> file_;
  mutable std::mutex mutex_;  // Guards both below.
  mutable std::string buffer_;
  uint64_t start_ = 0;
};

}  // namespace seqfs
