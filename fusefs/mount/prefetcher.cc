#include "fusefs/mount/prefetcher.h"

#include <absl/cleanup/cleanup.h>
#include <poll.h>

#include <climits>
#include <future>

#include "container/base/path.h"
#include "fusefs/mount/cores.h"
#include "fusefs/support/units.h"

namespace seqfs {
namespace {

constexpr uint64_t kLargestFile = 128 * kKiB;
constexpr size_t kWindowFiles = 512;
constexpr uint64_t kWindowSize = 4 * kMiB;
constexpr size_t kFilesWorthAThread = 24;
constexpr size_t kMaxStarted = 16384;
// From a server, each file may take a request.
constexpr std::chrono::milliseconds kLongestWait{250};
// A lease turns away a writer that opens with O_NONBLOCK, so none is taken while writers are about.
constexpr std::chrono::seconds kQuietTime{2};

bool IsSmallFile(const Attributes& attributes) {
  return attributes.IsRegular() && attributes.size > 0 && attributes.size <= kLargestFile;
}

}  // namespace

Prefetcher::Prefetcher(Container& container, fuse_session* session, const std::string& mount_point)
    : container_(container), session_(session) {
  if (container.WhyReadOnly().empty()) barrier_.emplace(mount_point);
}

size_t Prefetcher::Read(NodeId id, uint64_t offset, std::span<char> out) {
  ++reads_under_way_;
  const absl::Cleanup at_end = [this] { --reads_under_way_; };
  const size_t size = container_.Read(id, offset, out);
  try {
    if (offset == 0) NoteFirstRead(id);
  } catch (const Error&) {  // Whoever reads the file that failed is told.
  }
  return size;
}

bool Prefetcher::IsAlone() const {
  pollfd device{fuse_session_fd(session_), POLLIN, 0};
  return reads_under_way_ == 1 && poll(&device, 1, 0) == 0;
}

// Two reads in a row buy a directory its first window, and in a walk one read does. Only reading in
// order buys more, so that sampling a large directory does not load all of it.
void Prefetcher::NoteFirstRead(NodeId id) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  const auto name = lock ? container_.NameOfNode(id) : std::nullopt;
  if (!name) return;
  const NodeId directory = name->parent;
  const bool is_second = std::exchange(last_directory_, directory) == directory;
  const bool is_new = !started_.contains(directory);
  if (is_new && !is_second) is_walking_ = is_walking_ && ComesNext(directory, {}, name->name);
  const bool is_wanted = is_new ? is_second || is_walking_
                                : directory == window_directory_ && name->name > window_end_ &&
                                      ComesNext(directory, window_end_, name->name);
  if (!is_wanted || Clock::now() < last_change_.load() + kQuietTime || !IsAlone()) return;
  if (is_new) {
    if (started_.size() == kMaxStarted) started_.clear();
    started_.insert(directory);
    window_end_.clear();
    is_walking_ = true;
  }
  StoreWindow(directory, id);
}

bool Prefetcher::ComesNext(NodeId directory, std::string_view after, std::string_view name) {
  bool is_next = false;
  size_t passed = 0;
  container_.List(directory, after, [&](const Listed& listed) {
    is_next = listed.name == name;
    passed += IsSmallFile(listed.attributes) ? 16 : 1;
    return !is_next && passed < 48;
  });
  return is_next;
}

std::string Prefetcher::PathOf(NodeId directory) const {
  std::string path;
  // The kernel would not open a longer one.
  for (auto name = container_.NameOfNode(directory); name && path.size() < PATH_MAX;
       name = container_.NameOfNode(name->parent)) {
    path = JoinPath(name->name, path);
  }
  return path;
}

void Prefetcher::StoreWindow(NodeId directory, NodeId being_read) {
  window_directory_ = directory;
  std::vector<SmallFile> files;
  uint64_t size = 0;
  size_t seen = 0;
  container_.List(directory, std::string(window_end_), [&](const Listed& listed) {
    window_end_ = listed.name;
    if (IsSmallFile(listed.attributes)) {
      files.push_back({{container_, listed.hold_node()}, window_end_});
      size += listed.attributes.size;
    }
    return ++seen < kWindowFiles && size < kWindowSize;
  });
  std::erase_if(files, [&](const SmallFile& file) { return file.node.id() == being_read; });
  if (files.empty()) return;
  const Descriptor opened = barrier_ ? barrier_->OpenDirectory(PathOf(directory)) : Descriptor();

  // The reader's own core is free meanwhile.
  const size_t work = files.size() + size / (16 * kKiB);
  size_t shares =
      std::clamp<size_t>(work / kFilesWorthAThread, 1, std::min<size_t>(CountDaemonCores(), 4));
  std::span<const SmallFile> rest = files;
  std::vector<std::future<void>> helpers;
  for (; shares > 1; --shares) {
    const auto share = rest.last(rest.size() / shares);
    rest = rest.first(rest.size() - share.size());
    helpers.push_back(std::async(std::launch::async, [&, share] { Store(opened, share); }));
  }
  Store(opened, rest);
}

// Stops at the first failure. For a directory that the kernel has not listed, all would fail.
void Prefetcher::Store(const Descriptor& directory, std::span<const SmallFile> files) const {
  const auto deadline = Clock::now() + kLongestWait;
  std::string content;
  for (const SmallFile& file : files) {
    if (Clock::now() > deadline) return;
    const Attributes& attributes = file.node.attributes();
    const Descriptor lease =
        barrier_ ? WriteBarrier::Raise(directory, file.name, attributes.inode) : Descriptor();
    if (barrier_ && !lease) return;
    content.resize(std::max<size_t>(content.size(), attributes.size + 1));
    fuse_bufvec data{};
    data.count = 1;
    data.buf[0].mem = content.data();
    data.buf[0].size = container_.Read(file.node.id(), 0, {content.data(), attributes.size + 1});
    if (data.buf[0].size != attributes.size || !IsAlone() ||
        fuse_lowlevel_notify_store(session_, file.node.id(), 0, &data, {}) != 0) {
      return;
    }
  }
}

}  // namespace seqfs
