#include "container/remote/remote_file.h"

#include <absl/cleanup/cleanup.h>
#include <pthread.h>

#include <csignal>
#include <future>
#include <list>

#include "container/base/abandonment.h"
#include "container/base/bytes.h"
#include "container/base/fail.h"
#include "container/base/hash.h"
#include "container/remote/http_client.h"
#include "container/remote/read_ahead.h"

namespace seqfs {
namespace {

constexpr uint64_t kBlockSize = 32 * kKiB;
// Downloading this many blocks again is quicker than another request.
constexpr uint64_t kLargestGap = 4;

struct Download {
  struct Result {
    std::string bytes;
    // A message and not an exception, so that each reader throws an object of its own.
    std::optional<std::string> failure;
    bool is_replaced = false;
  };

  Span span;
  std::promise<Result> promise{};
  std::shared_future<Result> result = promise.get_future();
};

// Where a block's bytes are, or will be.
struct BlockSource {
  std::shared_ptr<std::string> cached;
  std::shared_ptr<Download> download;
};

class RemoteFile final : public File {
 public:
  RemoteFile(std::shared_ptr<Remote> remote, std::string path, Object object)
      : remote_(std::move(remote)),
        path_(std::move(path)),
        object_(std::move(object)),
        // What is read ahead must outlast as much again that is read meanwhile, and decoded.
        max_window_(std::clamp(remote_->cache->budget() / 4, 2 * kBlockSize, 64 * kMiB)),
        read_ahead_(max_window_) {}
  ~RemoteFile() override { closing_.request_stop(); }

  [[nodiscard]] uint64_t Size() const override { return object_.size; }

  size_t ReadAt(uint64_t offset, std::span<char> out) const override {
    const Span span = Within({offset, out.size()});
    size_t done = 0;
    for (const BlockSource& source : Plan(span)) {
      const uint64_t at = offset + done;
      const size_t count = std::min(span.size - done, kBlockSize - at % kBlockSize);
      done +=
          source.cached
              ? source.cached->copy(&out[done], count, at % kBlockSize)
              : Await(*source.download).copy(&out[done], count, at - source.download->span.offset);
    }
    return done;
  }

  void WillRead(Span span) const override {
    Plan(Within({span.offset, std::min(span.size, max_window_)}));
  }

 private:
  [[nodiscard]] Span Within(Span span) const {
    return {span.offset, std::min(span.size, Size() - std::min(span.offset, Size()))};
  }

  // The download goes on for others if this reader gives up.
  const std::string& Await(const Download& download) const {
    while (download.result.wait_for(std::chrono::milliseconds(200)) != std::future_status::ready) {
      if (AbandonmentCheck::IsAbandoned()) Fail(EREMOTEIO, "{}: {}", path_, kGivenUp);
    }
    const Download::Result& result = download.result.get();
    if (result.failure) throw Error(result.is_replaced ? EREMCHG : EREMOTEIO, *result.failure);
    return result.bytes;
  }

  [[nodiscard]] Cache::Key KeyOf(uint64_t block) const {
    return {remote_->cache_owner, path_hash_, block};
  }

  // Needs mutex_. Adds the blocks of `span` that nobody has asked for to `missing`.
  std::vector<BlockSource> Locate(Span span, std::vector<uint64_t>& missing) const {
    std::vector<BlockSource> sources;
    for (uint64_t block = span.offset / kBlockSize;
         span.size > 0 && block * kBlockSize < span.end(); ++block) {
      BlockSource& source = sources.emplace_back();
      if (const auto found = downloads_.find(block); found != downloads_.end()) {
        source.download = found->second;
      } else if (source.cached = remote_->cache->Find<std::string>(KeyOf(block)); !source.cached) {
        if (missing.empty() || missing.back() < block) missing.push_back(block);
      }
    }
    return sources;
  }

  // Starts the downloads that `span` and the reads after it need.
  std::vector<BlockSource> Plan(Span span) const {
    const std::lock_guard lock(mutex_);
    std::vector<uint64_t> missing;
    std::vector<BlockSource> sources = Locate(span, missing);
    const size_t needed = missing.size();
    Span ahead;
    if (remote_->bytes_on_their_way < 2 * max_window_) {
      ahead = Within(read_ahead_.Note(span, needed > 0));
      Locate(ahead, missing);
    }
    const uint64_t request_blocks =
        ReadAhead::RequestSize(needed > 0 ? ahead.size : max_window_) / kBlockSize;
    for (size_t first = 0, end = 0; first < missing.size(); first = end) {
      for (end = first + 1; end < missing.size() &&
                            missing[end] - missing[end - 1] <= kLargestGap + 1 &&
                            (end < needed || missing[end] - missing[first] <= request_blocks);) {
        ++end;
      }
      const auto download = std::make_shared<Download>();
      download->span = Within(
          {missing[first] * kBlockSize, (missing[end - 1] + 1 - missing[first]) * kBlockSize});
      StartInBackground(download);
      for (size_t i = first; i < end; ++i) {
        downloads_[missing[i]] = download;
        if (i < needed) sources[missing[i] - span.offset / kBlockSize].download = download;
      }
      remote_->bytes_on_their_way += download->span.size;
    }
    return sources;
  }

  // Needs mutex_.
  void StartInBackground(const std::shared_ptr<Download>& download) const {
    background_.remove_if([](const std::future<void>& task) {
      return task.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    // The new thread inherits this mask, so that signals reach those who wait for them.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const absl::Cleanup restore = [&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); };
    background_.push_back(std::async(std::launch::async, [this, owned = download]() mutable {
      Fetch(*std::exchange(owned, nullptr));
    }));
  }

  void Fetch(Download& download) const {
    const Span span = download.span;
    Download::Result result;
    std::exception_ptr unexpected;
    try {
      result.bytes = remote_->service->Read(path_, object_, span, closing_.get_token());
      for (uint64_t at = 0; at < span.size; at += kBlockSize) {
        const auto block = std::make_shared<std::string>(result.bytes, at, kBlockSize);
        remote_->cache->Insert(KeyOf((span.offset + at) / kBlockSize), block, block->size() + 128);
      }
    } catch (const Error& error) {
      result.is_replaced = error.code() == EREMCHG;
      result.failure = error.what();
    } catch (...) {
      unexpected = std::current_exception();
    }
    {
      const std::lock_guard lock(mutex_);
      absl::erase_if(downloads_, [&](const auto& slot) { return slot.second.get() == &download; });
      remote_->bytes_on_their_way -= span.size;
    }
    unexpected ? download.promise.set_exception(unexpected)
               : download.promise.set_value(std::move(result));
  }

  const std::shared_ptr<Remote> remote_;
  const std::string path_;
  const uint64_t path_hash_ = Hash(path_);
  const Object object_;
  const uint64_t max_window_;
  std::stop_source closing_;
  mutable std::mutex mutex_;  // Guards all below. Never held during a request.
  mutable ReadAhead read_ahead_;
  mutable absl::flat_hash_map<uint64_t, std::shared_ptr<Download>> downloads_;  // By block.
  mutable std::list<std::future<void>> background_;  // Last, since its destructor waits.
};

}  // namespace

std::shared_ptr<File> OpenRemoteFile(std::shared_ptr<Remote> remote, std::string path,
                                     Object object) {
  return std::make_shared<RemoteFile>(std::move(remote), std::move(path), std::move(object));
}

}  // namespace seqfs
