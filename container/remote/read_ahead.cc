#include "container/remote/read_ahead.h"

#include <algorithm>

#include "container/base/bytes.h"

namespace seqfs {
namespace {

constexpr size_t kMaxPasses = 16;
constexpr uint64_t kLeastSlack = 64 * kKiB;
// One lookup through a MapFile's index may miss three times in a small stretch.
constexpr uint32_t kMissesOfAPass = 4;

}  // namespace

uint64_t ReadAhead::RequestSize(uint64_t ahead) { return std::clamp(ahead / 4, kMiB, 4 * kMiB); }

uint64_t ReadAhead::WindowOf(const Pass& pass) const {
  return pass.misses < kMissesOfAPass ? 0 : std::min(8 * pass.consumed, max_window_);
}

Span ReadAhead::Note(Span read, bool is_miss) {
  const auto found = std::find_if(passes_.begin(), passes_.end(), [&](const Pass& pass) {
    const uint64_t slack = std::max(kLeastSlack, WindowOf(pass));
    return read.end() + slack >= pass.reached && read.offset <= pass.reached + slack;
  });
  if (found == passes_.end()) {
    if (!is_miss) return {};
    if (passes_.size() == kMaxPasses) passes_.pop_back();
    passes_.insert(passes_.begin(), {read.end(), read.end(), read.size, 1});
    return {};
  }
  std::rotate(passes_.begin(), found, found + 1);
  Pass& pass = passes_.front();
  if (is_miss) ++pass.misses;
  const uint64_t window = WindowOf(pass);
  pass.consumed += read.size;
  pass.reached = std::max(pass.reached, read.end());

  const uint64_t start = is_miss ? read.end() : std::max(pass.fetched, read.end());
  uint64_t size = std::max(read.end() + window, start) - start;
  if (!is_miss) size -= size % std::min(RequestSize(window), max_window_ / 2);
  pass.fetched = std::max(pass.fetched, start + size);
  return {start, size};
}

}  // namespace seqfs
