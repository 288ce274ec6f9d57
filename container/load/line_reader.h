#pragma once

#include <iconv.h>

#include <memory>
#include <string>

#include "container/base/descriptor.h"
#include "container/pack/plain_stream.h"

namespace seqfs {

constexpr uint64_t kMaxLineSize = kGiB;

// Takes the first line, without its line end, from `lines`, which is not empty.
std::string_view TakeLine(std::string_view& lines);

// Reads a text file, compressed or not, as UTF-8 without a byte order mark, in chunks of whole
// lines.
class LineReader {
 public:
  // `source` is a path or "-". Up to `blank_lines_at_end` of those are left out.
  LineReader(const std::string& source, size_t blank_lines_at_end, const TaskOptions& task);

  // For messages.
  [[nodiscard]] const std::string& name() const { return name_; }
  // Empty if there is none. It lasts until the next call.
  std::string_view PeekFirstLine();
  // Empty at the end. A line that is longer than kMaxLineSize ends the chunk that it starts in.
  std::string Next();

 private:
  void ReadMore();
  void ReadPiece();
  void StartUtf16();
  void ConvertUtf16(std::string_view bytes);
  [[nodiscard]] size_t WithoutBlankLines(size_t end) const;

  const std::string name_;
  const size_t blank_lines_at_end_;
  const TaskOptions& task_;
  Descriptor file_;
  std::optional<PlainStream> stream_;
  std::string unread_;
  size_t lines_end_ = 0;  // After the last line end in `unread_`.
  bool has_started_ = false;
  bool has_ended_ = false;
  std::unique_ptr<void, int (*)(iconv_t)> from_utf16_{nullptr, iconv_close};
  std::string unconverted_;
};

}  // namespace seqfs
