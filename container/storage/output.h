#pragma once

#include <memory>
#include <string>
#include <utility>

#include "container/base/bytes.h"
#include "container/storage/storage.h"

namespace seqfs {

// Appends to a new file through a buffer. Nothing is flushed by the destructor.
class Output {
 public:
  // A `durable` file starts on its way to the disk while it is being written.
  Output(std::shared_ptr<WritableFile> file, bool durable)
      : file_(std::move(file)), durable_(durable) {}

  [[nodiscard]] uint64_t size() const { return flushed_ + buffer_.size(); }
  [[nodiscard]] const std::shared_ptr<WritableFile>& file() const { return file_; }

  void Append(std::string_view bytes) {
    buffer_.append(bytes);
    if (buffer_.size() >= kBufferSize) Flush();
  }

  void Overwrite(uint64_t offset, std::string_view bytes) {
    Flush();
    file_->WriteAt(offset, bytes);
  }

  void Finish() {
    Flush();
    if (durable_) file_->Sync();
  }

 private:
  static constexpr uint64_t kBufferSize = 512 * kKiB;
  static constexpr uint64_t kWritebackStep = 4 * kMiB;

  void Flush() {
    if (buffer_.empty()) return;
    file_->WriteAt(flushed_, buffer_);
    flushed_ += buffer_.size();
    buffer_.clear();
    for (; durable_ && flushed_ - on_its_way_ >= kWritebackStep; on_its_way_ += kWritebackStep) {
      file_->StartSync({on_its_way_, kWritebackStep});
    }
  }

  std::shared_ptr<WritableFile> file_;
  bool durable_;
  std::string buffer_;
  uint64_t flushed_ = 0;
  uint64_t on_its_way_ = 0;
};

}  // namespace seqfs
