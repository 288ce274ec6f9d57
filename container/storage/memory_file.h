#pragma once

#include <algorithm>
#include <string>
#include <utility>

#include "container/storage/storage.h"

namespace seqfs {

// A file in a string. Unlike other files, it must not be read while it is written.
class MemoryFile final : public WritableFile {
 public:
  explicit MemoryFile(std::string bytes = {}) : bytes_(std::move(bytes)) {}

  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  [[nodiscard]] uint64_t Size() const override { return bytes_.size(); }

  size_t ReadAt(uint64_t offset, std::span<char> out) const override {
    return offset < bytes_.size() ? bytes_.copy(out.data(), out.size(), offset) : 0;
  }
  void WriteAt(uint64_t offset, std::string_view bytes) override {
    if (offset > bytes_.size()) bytes_.resize(offset);
    bytes_.replace(offset, bytes.size(), bytes);
  }
  void Truncate(uint64_t size) override { bytes_.resize(size); }
  void Sync() override {}

 private:
  std::string bytes_;
};

}  // namespace seqfs
