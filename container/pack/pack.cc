#include "container/pack.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <optional>

#include "container/base/fail.h"
#include "container/base/path.h"
#include "container/location.h"
#include "container/pack/sources.h"
#include "container/parts/layout.h"
#include "container/transfer/draft.h"

namespace seqfs {
namespace {

// Packs the sources as one batch, which is committed whole or not at all.
class Batch {
 public:
  // `own` has the resolved paths of the container's own files.
  Batch(std::vector<std::string> sources, const PackOptions& options, std::vector<std::string> own)
      : options_(options),
        sources_(std::move(sources)),
        source_options_{std::move(own), options.keeps_archives, options.zip_encoding},
        failures_(options.on_failure) {}

  // Calls `on_open`, if there is one, when the container is first ready for the batch.
  PackResult PackInto(const std::string& path, std::function<void()> on_open = {}) {
    std::optional<uint64_t> packed;
    for (bool is_over = false; !is_over;) {
      Container container(
          path, {.access = Access::kBatch, .create = options_.create, .task = options_.task});
      container.Commit();  // What a mount has left must not share the fate of this batch.
      if (on_open) std::exchange(on_open, {})();
      try {
        packed = Attempt(container);
        is_over = true;
      } catch (const SpoiledBatchError& error) {
        failures_.Add(error);
        is_over = !LeaveOutCurrentSource();
      }
    }
    return {packed.value_or(0), failures_.count(), packed.has_value()};
  }

 private:
  // Returns the number of names that it has committed, or nothing if it has not committed.
  std::optional<uint64_t> Attempt(Container& container) {
    absl::Cleanup discard = [&] {
      try {
        container.Discard();
      } catch (const Error&) {  // The next writer cleans up.
      }
    };
    uint64_t packed = 0;
    {
      PackProgress progress(sources_, options_.task);
      Importer importer(container, failures_, progress);
      for (current_ = sources_.begin(); current_ != sources_.end(); ++current_) {
        importer.StartSource();
        importer.Attempt([&] { ImportSource(importer, *current_, source_options_); });
      }
      if (failures_.count() > 0 && importer.count() == 0) return std::nullopt;
      importer.Finish();
      packed = importer.count();
    }
    container.MarkFinishing();
    container.Commit();
    std::move(discard).Cancel();
    return packed;
  }

  // Returns false if the batch cannot start again without it.
  bool LeaveOutCurrentSource() {
    if (const auto pipe = std::find_if(sources_.begin(), current_, IsReadOnce); pipe != current_) {
      Log(fmt::format("nothing was packed, because '{}' cannot be read a second time", *pipe));
      return false;
    }
    const std::string spoiled = std::move(*current_);
    sources_.erase(current_);
    Log(sources_.empty() ? "nothing was packed"
                         : fmt::format("starting again without '{}'", spoiled));
    // Otherwise each further damaged archive would cost all the work before it once more.
    source_options_.verifies_first = true;
    return !sources_.empty();
  }

  const PackOptions& options_;
  std::vector<std::string> sources_;
  std::vector<std::string>::iterator current_;
  SourceOptions source_options_;
  FailureCounter failures_;
};

}  // namespace

PackResult PackFiles(const std::string& container, const std::vector<std::string>& sources,
                     const PackOptions& options) {
  RequireLocal(container);
  options.task.FailIfCancelled();
  const auto storage = LocalStorage();
  if (storage->Stat(container)) {
    const Layout layout = Layout::Discover(storage, container);
    return Batch(sources, options, {layout.path, layout.Hidden()})
        .PackInto(layout.path, options.on_start);
  }
  if (options.on_start) options.on_start();
  Draft draft(container);
  const PackResult result = Batch(sources, options, {draft.folder()}).PackInto(draft.path());
  if (result.is_committed) draft.Install();
  return result;
}

}  // namespace seqfs
