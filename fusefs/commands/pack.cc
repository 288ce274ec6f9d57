#include <absl/cleanup/cleanup.h>

#include <algorithm>

#include "container/base/fail.h"
#include "container/base/path.h"
#include "container/parts/layout.h"
#include "container/storage/location.h"
#include "container/transfer/draft.h"
#include "fusefs/commands/commands.h"
#include "fusefs/commands/committing.h"
#include "fusefs/mount/control.h"
#include "fusefs/terminal/interruption.h"
#include "fusefs/transfer/sources.h"

namespace seqfs {
namespace {

// Packs the sources as one batch, which is committed whole or not at all.
class Batch {
 public:
  // `own` has the resolved paths of the container's own files.
  Batch(const PackCommand& command, std::vector<std::string> own, Failures& failures)
      : command_(command),
        sources_(command.sources),
        options_{std::move(own), command.keeps_archives, command.zip_encoding},
        failures_(failures) {}

  // Returns whether it has committed.
  bool PackInto(const std::string& path) {
    while (true) {
      try {
        return Attempt(path);
      } catch (const SpoiledBatchError& error) {
        failures_.Add(error);
        if (!LeaveOutCurrentSource()) return false;
      }
    }
  }

 private:
  bool Attempt(const std::string& path) {
    Container container(path, {.access = Access::kBatch, .create = command_.create_options});
    container.Commit();  // What a mount has left must not share the fate of this batch.
    UnwindOnSignals();
    absl::Cleanup discard = [&] {
      try {
        container.Discard();
      } catch (const Error&) {  // The next writer cleans up.
      }
    };
    {
      PackProgress progress(sources_);
      Importer importer(container, failures_, progress);
      for (current_ = sources_.begin(); current_ != sources_.end(); ++current_) {
        importer.StartSource();
        importer.Attempt([&] { ImportSource(importer, *current_, options_); });
      }
      if (failures_.any() && importer.count() == 0) return false;
      importer.Finish();
    }
    container.MarkFinishing();
    container.Commit();
    std::move(discard).Cancel();
    return true;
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
    options_.verifies_first = true;
    return !sources_.empty();
  }

  const PackCommand& command_;
  std::vector<std::string> sources_;
  std::vector<std::string>::iterator current_;
  SourceOptions options_;
  Failures& failures_;
};

}  // namespace

ExitCode PackCommand::Run() const {
  RequireLocal(container);
  const auto storage = LocalStorage();
  Failures failures;
  if (storage->Stat(container)) {
    const Layout layout = Layout::Discover(storage, container);
    Batch(*this, {layout.path, layout.Hidden()}, failures).PackInto(layout.path);
    SuggestCompaction(container);
  } else {
    LetMountFollowMove(container);
    UnwindOnSignals();
    Draft draft(container);
    if (Batch(*this, {draft.folder()}, failures).PackInto(draft.path())) draft.Install();
  }
  return failures.exit_code();
}

}  // namespace seqfs
