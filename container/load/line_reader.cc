#include "container/load/line_reader.h"

#include <fcntl.h>
#include <unistd.h>

#include "container/base/fail.h"
#include "container/location.h"

namespace seqfs {
namespace {

constexpr size_t kLinesChunkSize = kMiB;

}  // namespace

std::string_view TakeLine(std::string_view& lines) {
  const size_t end = std::min(lines.find('\n'), lines.size());
  std::string_view line = lines.substr(0, end);
  lines.remove_prefix(std::min(end + 1, lines.size()));
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

LineReader::LineReader(const std::string& source, size_t blank_lines_at_end,
                       const TaskOptions& task)
    : name_(source == "-" ? "standard input" : source),
      blank_lines_at_end_(blank_lines_at_end),
      task_(task) {
  if (IsUrl(source)) Fail(EINVAL, "{}: a URL; pipe the lines in", WithoutSecrets(source));
  // Opening a FIFO would wait for its writer, where a cancellation could not end the wait.
  file_ = Descriptor(source == "-"
                         ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                         : open(source.c_str(), O_RDONLY | O_NOCTTY | O_CLOEXEC | O_NONBLOCK));
  if (!file_) FailSystem(name_, "open");
}

void LineReader::StartUtf16() {
  if (const iconv_t opened = iconv_open("UTF-8", "UTF-16");
      reinterpret_cast<intptr_t>(opened) != -1) {
    from_utf16_.reset(opened);
    return ConvertUtf16(std::exchange(unread_, {}));
  }
  FailSystem("its UTF-16", "convert");
}

void LineReader::ConvertUtf16(std::string_view bytes) {
  unconverted_.append(bytes);
  char* from = unconverted_.data();
  size_t left = unconverted_.size();
  size_t room = 2 * left;
  unread_.resize(unread_.size() + room);
  char* to = unread_.data() + unread_.size() - room;
  const bool has_stopped = iconv(from_utf16_.get(), &from, &left, &to, &room) == SIZE_MAX;
  if (has_stopped && (errno != EINVAL || has_ended_)) {
    Fail(EINVAL, "it starts as UTF-16, but is not valid as that");
  }
  unread_.resize(unread_.size() - room);
  unconverted_.erase(0, unconverted_.size() - left);
}

void LineReader::ReadPiece() {
  if (!stream_) stream_.emplace(file_.get(), task_);
  const size_t start = unread_.size();
  unread_.resize(start + kLinesChunkSize);
  unread_.resize(start + stream_->Read(std::span(unread_).subspan(start)));
  has_ended_ = unread_.size() < start + kLinesChunkSize;
  if (from_utf16_) {
    const std::string piece = unread_.substr(start);
    unread_.resize(start);
    ConvertUtf16(piece);
  }
  if (std::exchange(has_started_, true)) return;
  if (unread_.starts_with("\xef\xbb\xbf")) {
    unread_.erase(0, 3);
  } else if (unread_.starts_with("\xff\xfe") || unread_.starts_with("\xfe\xff")) {
    StartUtf16();
  } else if (unread_.starts_with("PK\3\4")) {
    Fail(EINVAL, "a zip archive or a spreadsheet, not lines; unpack it, or save it as text");
  } else if (unread_.starts_with("SEQ\6")) {
    Fail(EINVAL, "a SequenceFile, not lines; pipe 'seqfs text --json' into 'seqfs load --json'");
  }
  if (!unread_.contains('\n') && unread_.find('\r') < unread_.size() - 1) {
    Fail(EINVAL, "its lines end in a carriage return alone; convert it with tr '\\r' '\\n'");
  }
}

void LineReader::ReadMore() {
  const size_t start = unread_.size();
  try {
    ReadPiece();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kCancelled) throw;
    Fail(error.code() == EIO ? EINVAL : error.code(), "{}: {}", name_, error.what());
  }
  const size_t last = std::string_view(unread_).substr(start).rfind('\n');
  if (last != std::string_view::npos) lines_end_ = start + last + 1;
  if (has_ended_ || unread_.size() - lines_end_ > kMaxLineSize + 1) lines_end_ = unread_.size();
}

size_t LineReader::WithoutBlankLines(size_t end) const {
  for (size_t i = 0; i < blank_lines_at_end_; ++i) {
    std::string_view before(unread_.data(), end);
    if (!before.ends_with('\n')) break;
    before.remove_suffix(before.ends_with("\r\n") ? 2 : 1);
    if (!before.empty() && !before.ends_with('\n')) break;
    end = before.size();
  }
  return end;
}

std::string_view LineReader::PeekFirstLine() {
  while (lines_end_ == 0 && !has_ended_) ReadMore();
  std::string_view lines(unread_.data(), lines_end_);
  return TakeLine(lines);
}

std::string LineReader::Next() {
  // Blank lines are held back until it is known that they are not the last.
  while (WithoutBlankLines(lines_end_) == 0 && !has_ended_) ReadMore();
  const size_t end = WithoutBlankLines(lines_end_);
  std::string chunk = std::exchange(unread_, unread_.substr(end));
  chunk.resize(end);
  lines_end_ -= end;
  return chunk;
}

}  // namespace seqfs
