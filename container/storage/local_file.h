#pragma once

#include <sys/stat.h>

#include <string>

#include "container/base/descriptor.h"
#include "container/storage/storage.h"

namespace seqfs {

// A file on a local or network filesystem. `path` is for messages.
class LocalFile final : public WritableFile {
 public:
  LocalFile(Descriptor descriptor, std::string path)
      : descriptor_(std::move(descriptor)), path_(std::move(path)) {}

  [[nodiscard]] const Descriptor& descriptor() const { return descriptor_; }
  [[nodiscard]] struct stat Status() const;

  [[nodiscard]] uint64_t Size() const override { return Status().st_size; }
  size_t ReadAt(uint64_t offset, std::span<char> out) const override;
  [[nodiscard]] uint64_t InodeNumber() const override { return Status().st_ino; }
  [[nodiscard]] uint64_t ChangeStamp() const override;
  void MarkAsHeld() override;
  [[nodiscard]] std::optional<std::string> CurrentPath() const override;

  void WriteAt(uint64_t offset, std::string_view bytes) override;
  void Truncate(uint64_t size) override;
  void Reserve(Span span) override;
  void Deallocate(Span span) override;
  void StartSync(Span span) override;
  void Sync() override;

 private:
  Descriptor descriptor_;
  std::string path_;
};

}  // namespace seqfs
