// How a Core opens a container.

#include "container/base/fail.h"
#include "container/core/core.h"
#include "container/open/storage_for.h"
#include "container/storage/location.h"
#include "container/store/create.h"

namespace seqfs {
namespace {

Layout FindOrCreate(const std::string& path, const OpenOptions& options,
                    const std::shared_ptr<Cache>& cache) {
  if (options.create || options.access > Access::kWriteIfPossible) RequireLocal(path);
  const auto storage = options.storage ? options.storage : StorageFor(path, cache);
  if (options.create) CreateIfMissing(storage, path, *options.create);
  Layout layout = Layout::Discover(storage, path);
  RequireReadableHiddenFolder(layout);
  return layout;
}

}  // namespace

Core::Core(const std::string& path, OpenOptions options, Condition::OnFault on_fault)
    : options_(std::move(options)),
      cache_(std::make_shared<Cache>(options_.cache_size)),
      layout_(FindOrCreate(path, options_, cache_)),
      condition_(layout_.path, on_fault) {}

std::unique_ptr<Tenure> Core::Lock() {
  condition_.StopWriting(options_.access == Access::kRead ? "it was opened for reading"
                                                          : layout_.WhyNotWritable());
  if (condition_.state() != Condition::State::kWritable) return nullptr;
  try {
    return std::make_unique<Tenure>(layout_, options_.mount_point);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kBusy || options_.access != Access::kWriteIfPossible) throw;
    condition_.StopWriting(error.what());
    return nullptr;
  }
}

Recovered Core::Recover(Tenure* tenure, const LoadOptions& options) {
  Recovered recovered = tenure != nullptr ? RecoverOnDisk(layout_, *tenure, options)
                                          : RecoverInMemory(layout_, options);
  layout_.access = recovered.tree->snapshot().layout().access;
  has_journal_ = recovered.hidden.journal != nullptr;
  condition_.Adopt(recovered.findings);
  condition_.NoteGaps(recovered.tree->snapshot());
  reader_.emplace(std::move(recovered.tree), recovered.has_own_names, condition_, options_);
  return recovered;
}

void Core::RefuseOrLogReadOnly() {
  if (options_.access == Access::kRead) return;
  if (options_.access != Access::kWriteIfPossible) condition_.RefuseIfReadOnly();
  Log(fmt::format("{}: read-only, because {}", layout_.path, condition_.WhyReadOnly()));
}

void Core::StartWorkArea(std::unique_ptr<Tenure> tenure, Recovered& recovered) {
  work_.emplace(
      layout_, std::move(tenure),
      WorkArea::Remains{recovered.findings.leftovers, std::move(recovered.spent_journal_files)});
}

void Core::StartWriter(Recovered& recovered) {
  writer_.emplace(*reader_, *work_, condition_, options_.fold_size);
  if (work_->journal().active()) writer_->Open(recovered.last_serial.value_or(kRootSerial));
  committer_.emplace(*reader_, *writer_, *work_, PartStore(layout_, recovered.hidden.committed),
                     condition_, options_);
}

std::unique_ptr<Core> Core::Open(const std::string& path, OpenOptions options) {
  std::unique_ptr<Core> core(
      new Core(path, std::move(options), Condition::OnFault::kLogAndStopWriting));
  const LoadOptions load{.open = core->options_, .cache = core->cache_, .trusts_names = true};
  auto tenure = core->Lock();
  Recovered recovered = core->Recover(tenure.get(), load);
  if (tenure) core->condition_.StopWriting(core->WhyNotEditable());
  const bool writes = core->condition_.state() == Condition::State::kWritable;
  core->refresher_.emplace(path, core->layout_, load, !writes && recovered.last_serial.has_value(),
                           *core->reader_, core->condition_);
  if (!writes) {
    core->RefuseOrLogReadOnly();
    return core;
  }
  core->StartWorkArea(std::move(tenure), recovered);
  if (recovered.hidden.journal) core->work_->Resume(*recovered.hidden.journal);
  // What it builds on is durable by now: only then may anything else go.
  core->layout_.storage->SyncDirectory(core->layout_.Hidden());
  const auto& committed = recovered.hidden.committed;
  core->work_->Sweep(committed ? WorkArea::Manifests{&*committed} : WorkArea::Manifests{});
  core->StartWriter(recovered);
  // A mount may be idle for long, and its first change may be a removal on a disk that has filled.
  if (!core->options_.mount_point.empty()) core->committer_->HoldReserve();
  return core;
}

std::unique_ptr<Core> Core::OpenToInspect(const std::string& path, OpenOptions options) {
  options.scan_cache = "";
  std::unique_ptr<Core> core(new Core(path, std::move(options), Condition::OnFault::kCollect));
  auto tenure = core->Lock();
  Recovered recovered = core->Recover(
      tenure.get(),
      {.open = core->options_, .cache = core->cache_, .shows_stranded_journal = tenure != nullptr});
  if (!tenure) {
    core->RefuseOrLogReadOnly();
    return core;
  }
  core->StartWorkArea(std::move(tenure), recovered);
  if (recovered.hidden.journal) core->work_->Inherit(*recovered.hidden.journal);
  core->work_->journal().Activate(Journal::Temporary());
  core->StartWriter(recovered);
  return core;
}

}  // namespace seqfs
