#include "container/pack/pack_progress.h"

#include <filesystem>

namespace seqfs {
namespace {

// Unknown with a pipe among them, or if anything is amiss: the packing itself reports that.
uint64_t MeasureSources(const std::vector<std::string>& sources, const std::stop_token& stop) try {
  namespace fs = std::filesystem;
  uint64_t total = 0;
  for (const std::string& source : sources) {
    if (!fs::is_directory(source)) {
      total += fs::file_size(source == "-" ? "/dev/stdin" : source);
      continue;
    }
    for (const auto& entry :
         fs::recursive_directory_iterator(source, fs::directory_options::skip_permission_denied)) {
      if (stop.stop_requested()) return kUnknownTotal;
      if (!entry.is_symlink() && entry.is_regular_file()) total += entry.file_size();
    }
  }
  return total;
} catch (const std::exception&) {
  return kUnknownTotal;
}

}  // namespace

PackProgress::PackProgress(const std::vector<std::string>& sources, const TaskOptions& task)
    : task_(task) {
  if (!task.progress) return;
  measuring_ = std::jthread(
      [this, sources](const std::stop_token& stop) { total_ = MeasureSources(sources, stop); });
}

void PackProgress::Advance(uint64_t bytes) {
  progress_.SetTotal(total_);
  progress_.Advance(bytes);
}

}  // namespace seqfs
