// Loading into a container that has a catalog, or whose parts have to be rewritten.

#include "container/base/fail.h"
#include "container/core/core.h"
#include "container/load/load.h"
#include "container/parts/survey.h"
#include "container/snapshot/reconcile.h"
#include "container/stage/stage.h"

namespace seqfs {
namespace {

void RefuseIfUnsound(Core& core) {
  core.VerifyNames();
  const Layout& layout = core.layout();
  const Findings findings = core.condition().findings();
  if (!findings.faults.empty())
    FailDamaged("{}; first run 'seqfs check --repair'", findings.faults[0]);
  if (findings.is_folder_of_containers) Fail(EROFS, "{}: {}", layout.path, kFolderOfContainers);
  const auto snapshot = core.reader().snapshot();
  for (const PartInfo& part : snapshot->manifest().parts) {
    const std::string path = layout.DataPath(part);
    if (part.IsDamaged()) FailDamaged("{}: it is damaged; first run 'seqfs check --repair'", path);
    if (part.is_map_file && !part.is_sorted && snapshot->key_class().HasKnownOrder()) {
      Fail(EINVAL, "{}: not in its key class's own order; 'seqfs convert' sorts a copy", path);
    }
  }
}

}  // namespace

uint64_t LoadThroughCatalog(const Layout& layout, LoadRequest& request) {
  const auto core = Core::OpenToInspect(
      layout.path,
      {.access = Access::kWrite, .index_threshold = UINT64_MAX, .task = request.task()});
  RefuseIfUnsound(*core);
  request.CheckFits(layout, core->reader().snapshot()->manifest());
  Committer& committer = *core->committer();
  const auto folded = committer.StageChanges();
  const absl::Cleanup tidy = [&] { committer.DropStaged(); };
  const ContainerFiles& files = folded->files();
  Manifest manifest = folded->manifest();

  const uint64_t first_id = manifest.next_id;
  const bool may_split = layout.shape == Shape::kFolder && !manifest.is_partitioned;
  LoadedParts parts;
  request.Write(parts,
                {.storage = files.layout.storage,
                 .model = manifest.model,
                 .has_map_files = manifest.has_map_files,
                 .part_size = may_split ? manifest.part_size : UINT64_MAX,
                 .file_owner = files.layout.FileOwner(),
                 .directory_owner = files.layout.DirectoryOwner(),
                 .path_of_part = [&](size_t number) {
                   return files.layout.PartPath({.id = first_id + number, .is_staged = true});
                 }});
  if (parts.records() == 0) return 0;

  // The scan names their records as it would those of any other program.
  Survey survey = SurveyParts(files.layout, *files.pool, &manifest);
  for (const LoadedParts::Written& written : parts.parts()) {
    SetHeader(survey.parts.emplace_back(PartInfo{.id = manifest.next_id++,
                                                 .is_map_file = manifest.has_map_files,
                                                 .length = written.length,
                                                 .mtime = Time::Now(),
                                                 .is_staged = true}),
              written.header);
  }
  const Snapshot earlier(files, manifest, folded->catalog(), folded->source());
  Stage stage(*Reconcile(files, survey, earlier));
  stage.manifest().is_partitioned = manifest.is_partitioned;
  const auto staged = stage.Finish();
  parts.Release();
  committer.Publish(*staged, {});
  return parts.records();
}

}  // namespace seqfs
