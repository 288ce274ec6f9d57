#include "fusefs/mount/prefetcher.h"

#include <vector>

#include "container/base/bytes.h"

namespace seqfs {
namespace {

constexpr uint64_t kLargestFile = 128 * kKiB;
constexpr size_t kWindowFiles = 512;
constexpr uint64_t kWindowSize = 4 * kMiB;
constexpr size_t kMaxStarted = 16384;

bool IsSmallFile(const Attributes& attributes) {
  return attributes.IsRegular() && attributes.size > 0 && attributes.size <= kLargestFile;
}

}  // namespace

// Two reads in a row buy a directory its first window. Only reading in order buys more, so that
// sampling a large directory does not load all of it.
void Prefetcher::NoteRead(NodeId id) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  const auto name = lock ? container_.NameOfNode(id) : std::nullopt;
  if (!name || std::exchange(last_directory_, name->parent) != name->parent) return;
  if (started_.size() == kMaxStarted) started_.clear();
  if (started_.insert(name->parent).second) {
    window_end_.clear();
  } else if (!FollowsWindow(name->parent, name->name)) {
    return;
  }
  StoreWindow(name->parent, id);
}

bool Prefetcher::FollowsWindow(NodeId directory, std::string_view name) {
  if (directory != window_directory_ || name <= window_end_) return false;
  bool is_next = false;
  size_t passed = 0;
  container_.List(directory, window_end_, [&](const Listed& listed) {
    is_next = listed.name == name;
    return !is_next && ++passed < 8;
  });
  return is_next;
}

void Prefetcher::StoreWindow(NodeId directory, NodeId being_read) {
  window_directory_ = directory;
  std::vector<HeldNode> files;
  uint64_t size = 0;
  size_t seen = 0;
  container_.List(directory, std::string(window_end_), [&](const Listed& listed) {
    window_end_ = listed.name;
    if (IsSmallFile(listed.attributes)) {
      files.emplace_back(container_, Node{listed.hold(), listed.attributes});
      size += listed.attributes.size;
    }
    return ++seen < kWindowFiles && size < kWindowSize;
  });
  for (const HeldNode& file : files) {
    if (file.id() == being_read) continue;
    content_.resize(file.attributes().size);
    try {
      container_.Read(file.id(), 0, content_);
    } catch (const Error&) {  // Whoever reads that file is told.
      return;
    }
    fuse_bufvec data{};
    data.count = 1;
    data.buf[0].mem = content_.data();
    data.buf[0].size = content_.size();
    // It fails for a file that the kernel has not listed, and then would for the rest.
    if (fuse_lowlevel_notify_store(session_, file.id(), 0, &data, {}) != 0) return;
  }
}

}  // namespace seqfs
