#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "container/base/task.h"
#include "container/codec/stream_codec.h"

namespace seqfs {

// The content of a file or a pipe, decompressed if it is compressed. Compressed streams in a row
// read as one, and only zeros may follow them. libarchive could decompress too, but it ignores
// gzip's checksum, and takes a later stream with a damaged start for the end.
class PlainStream {
 public:
  // Cancelling `task`, which has to outlive the stream, also ends a wait for input.
  PlainStream(int file, const TaskOptions& task);

  // Fills `out` unless the content ends first, and returns the bytes read. Throws on damage, which
  // a checksum may show only at the end.
  size_t Read(std::span<char> out);

  // The bytes that have been taken from the file.
  [[nodiscard]] uint64_t position() const { return position_; }

 private:
  void AwaitInput() const;
  size_t ReadFile(std::span<char> out);
  bool Buffer(size_t size);
  bool StartNextStream();
  void Copy(std::span<char>& out);
  void Decompress(std::span<char>& out);

  const int file_;
  const TaskOptions& task_;
  uint64_t position_ = 0;
  bool has_file_ended_ = false;
  std::string buffer_;
  std::string_view unread_;     // Within buffer_.
  std::unique_ptr<Pump> pump_;  // Null between streams.
  bool is_compressed_ = false;
};

}  // namespace seqfs
