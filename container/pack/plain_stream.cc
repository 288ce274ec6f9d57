#include "container/pack/plain_stream.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "container/base/fail.h"
#include "container/pack/decompressors.h"

namespace seqfs {
namespace {

// This many bytes tell which compressor has made a stream.
constexpr size_t kStreamHeadSize = 10;

}  // namespace

PlainStream::PlainStream(int file, const TaskOptions& task)
    : file_(file), task_(task), buffer_(256 * kKiB, '\0') {
  Buffer(kStreamHeadSize);
  pump_ = DecompressorFor(unread_);
  is_compressed_ = pump_ != nullptr;
}

// A plain read of an idle pipe would not notice a cancellation.
void PlainStream::AwaitInput() const {
  const int cancelled = task_.cancellation != nullptr ? task_.cancellation->descriptor() : -1;
  std::array<pollfd, 2> events{{{file_, POLLIN, 0}, {cancelled, POLLIN, 0}}};
  TEMP_FAILURE_RETRY(poll(events.data(), events.size(), -1));
  task_.FailIfCancelled();
}

size_t PlainStream::ReadFile(std::span<char> out) {
  while (!has_file_ended_) {
    AwaitInput();
    const ssize_t count = read(file_, out.data(), out.size());
    if (count >= 0) {
      has_file_ended_ = count == 0;
      position_ += count;
      return count;
    }
    const int code = errno;
    if (code != EINTR && code != EAGAIN) throw Error(code, std::generic_category().message(code));
  }
  return 0;
}

// Makes at least `size` bytes unread. Returns false if the file ends first.
bool PlainStream::Buffer(size_t size) {
  while (unread_.size() < size) {
    if (!unread_.empty()) std::memmove(buffer_.data(), unread_.data(), unread_.size());
    const size_t count = ReadFile(std::span(buffer_).subspan(unread_.size()));
    unread_ = {buffer_.data(), unread_.size() + count};
    if (count == 0) return false;
  }
  return true;
}

// Returns false at the end of the file.
bool PlainStream::StartNextStream() {
  do {  // Some programs pad what they have compressed to a whole tape block.
    if (!Buffer(1)) return false;
    unread_.remove_prefix(std::min(unread_.find_first_not_of('\0'), unread_.size()));
  } while (unread_.empty());
  Buffer(kStreamHeadSize);
  pump_ = DecompressorFor(unread_);
  if (!pump_) {
    FailDamaged("what follows the compressed data at offset {} is damaged, or is not compressed",
                position_ - unread_.size());
  }
  return true;
}

void PlainStream::Copy(std::span<char>& out) {
  const size_t buffered = unread_.copy(out.data(), out.size());
  unread_.remove_prefix(buffered);
  out = out.subspan(buffered);
  while (!out.empty() && !has_file_ended_) out = out.subspan(ReadFile(out));
}

void PlainStream::Decompress(std::span<char>& out) {
  while (!out.empty() && (pump_ || StartNextStream())) {
    Buffer(1);
    const size_t before = unread_.size() + out.size();
    if (pump_->Step(unread_, out, false)) {
      pump_.reset();
    } else if (unread_.size() + out.size() == before) {
      FailDamaged("the compressed data is cut short");
    }
  }
}

size_t PlainStream::Read(std::span<char> out) {
  const size_t wanted = out.size();
  is_compressed_ ? Decompress(out) : Copy(out);
  return wanted - out.size();
}

}  // namespace seqfs
