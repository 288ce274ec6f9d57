#include <absl/cleanup/cleanup.h>

#include "container/base/fail.h"
#include "container/base/path.h"
#include "container/parts/layout.h"
#include "container/storage/location.h"
#include "container/transfer/draft.h"
#include "fusefs/commands/commands.h"
#include "fusefs/terminal/interruption.h"
#include "fusefs/transfer/sources.h"

namespace seqfs {
namespace {

// `own` has the resolved paths of the container's own files. Returns whether it has committed.
bool PackInto(const std::string& path, const PackCommand& command,
              const std::vector<std::string>& own, Failures& failures) {
  Container container(path, {.access = Access::kBatch, .create = command.create_options});
  container.Commit();  // What a mount has left must not share the fate of this batch.
  UnwindOnSignals();
  absl::Cleanup discard = [&] {
    try {
      container.Discard();
    } catch (const Error&) {  // The next writer cleans up.
    }
  };
  {
    PackProgress progress(command.sources);
    Importer importer(container, failures, progress);
    for (const std::string& source : command.sources) {
      importer.StartSource();
      importer.Attempt([&] { ImportSource(importer, source, own, command.keeps_archives); });
    }
    if (failures.any() && importer.count() == 0) return false;
    importer.Finish();
  }
  container.MarkFinishing();
  container.Commit();
  std::move(discard).Cancel();
  return true;
}

}  // namespace

ExitCode PackCommand::Run() const {
  RequireLocal(container);
  const auto storage = LocalStorage();
  Failures failures;
  if (storage->Stat(container)) {
    const Layout layout = Layout::Discover(storage, container);
    PackInto(layout.path, *this, {layout.path, layout.Hidden()}, failures);
  } else {
    UnwindOnSignals();
    Draft draft(container);
    if (PackInto(draft.path(), *this, {draft.folder()}, failures)) draft.Install();
  }
  return failures.exit_code();
}

}  // namespace seqfs
