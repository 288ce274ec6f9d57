#include "container/storage/input.h"

#include <algorithm>

#include "container/base/fail.h"

namespace seqfs {

void Input::Seek(uint64_t position) {
  const uint64_t window_start = position_ + ahead_.size() - window_.size();
  if (position >= window_start && position <= window_start + window_.size()) {
    ahead_ = window_.substr(position - window_start);
  } else if (file_ != nullptr && position <= end_) {
    ahead_ = window_ = {};
  } else {
    FailDamaged("offset {} is outside the data", position);
  }
  position_ = position;
}

bool Input::Find(std::string_view pattern, uint64_t limit) {
  while (position_ < limit && remaining() >= pattern.size()) {
    const std::string_view bytes = Peek(pattern.size());
    const void* match = memmem(bytes.data(), bytes.size(), pattern.data(), pattern.size());
    if (match != nullptr) {
      Skip(static_cast<const char*>(match) - bytes.data());
      return position_ < limit;
    }
    Skip(bytes.size() - pattern.size() + 1);
  }
  return false;
}

void Input::Fill(size_t size) {
  const size_t wanted = std::min<uint64_t>(std::max(size, window_size_), remaining());
  ahead_ = window_ = {};
  if (buffer_.size() < wanted) buffer_.resize(wanted);
  file_->ReadExactly(position_, {buffer_.data(), wanted});
  ahead_ = window_ = {buffer_.data(), wanted};
}

void Input::FailShort(uint64_t size) const {
  FailDamaged("a length of {} with only {} bytes left", size, remaining());
}

void Input::FailBadSize(int64_t size) { FailDamaged("an impossible length of {}", size); }

}  // namespace seqfs
