#include "container/base/fail.h"
#include "container/check.h"
#include "container/check/inspection.h"
#include "container/check/joined_files.h"
#include "container/check/other_journal.h"
#include "container/container.h"
#include "container/naming/names.h"
#include "container/parts/scan.h"
#include "container/parts/survey.h"
#include "container/snapshot/reconcile.h"
#include "container/stage/stage.h"
#include "container/work/kept.h"

namespace seqfs {
namespace {

class Repairer {
 public:
  Repairer(Container& container, const Reporter& report)
      : container_(container), core_(Core::Of(container)), report_(report) {}

  // Returns whether it may have taken in parts that it has not inspected.
  bool Run() {
    const Inspection found = Inspect(core_);
    const auto snapshot = core_.reader().snapshot();
    const Layout& layout = core_.layout();
    const Findings findings = core_.condition().findings();
    const bool needs_commit = found.faults.size() > found.bad_indexes.size() ||
                              !found.damaged_files.empty() || container_.NeedsCommit();
    if (needs_commit && findings.is_folder_of_containers) {
      Fail(EROFS, "{}: {}", layout.path, kFolderOfContainers);
    }
    for (const auto* lines : {&findings.faults, &findings.losses}) {
      for (const std::string& line : *lines) report_("found " + line);
    }
    // These come first, since any change to the hidden folder sets its leftovers aside.
    if (findings.has_journal_of_other_line) SaveFilesOfOtherJournal(container_, report_);
    if ((!findings.faults.empty() || !found.damaged_files.empty()) &&
        std::ranges::count(findings.leftovers, kJournalName) == 0) {
      KeepJournal(findings);
    }
    if (!findings.faults.empty() && findings.leftovers.empty()) KeepUnlistedParts(*snapshot);
    for (const uint64_t id : found.bad_indexes) {
      if (!found.damaged_parts.contains(id)) RebuildIndex(*snapshot, snapshot->InfoOf(id));
    }
    if (!needs_commit) return false;

    for (const uint64_t id : found.damaged_parts) {
      if (IsStillThere(*snapshot, snapshot->InfoOf(id)))
        Keep(layout.DataPath(snapshot->InfoOf(id)));
    }
    for (const auto& file : found.damaged_files) SaveRemains(file.first);
    Committer& committer = *core_.committer();
    committer.Publish(*Adjust(*committer.StageChanges(), found), {.sets_damage_aside = true});
    report_("committed " + layout.path);
    return !findings.faults.empty();
  }

 private:
  // Rather than replaced or removed by another program.
  static bool IsStillThere(const Snapshot& snapshot, const PartInfo& part) {
    const ContainerFiles& files = snapshot.files();
    if (part.is_staged) return true;
    const Survey survey = SurveyParts(files.layout, *files.pool, &snapshot.manifest());
    return Compare(part, survey, files.layout, *files.pool) != Likeness::kOther;
  }

  void Keep(const std::string& path) {
    if (!core_.layout().storage->Stat(path)) return;
    report_(fmt::format("kept {} as {}", path, KeepOriginal(core_.layout(), path, 0)));
  }

  // Its files that are leftovers are kept anyway.
  void KeepJournal(const Findings& findings) {
    const Layout& layout = core_.layout();
    for (const auto& [name, attributes] : layout.storage->List(layout.Hidden())) {
      if ((name == kJournalName || IsLaterJournalFile(name)) &&
          std::ranges::count(findings.leftovers, name) == 0) {
        Keep(layout.Hidden(name));
      }
    }
  }

  // Staged parts whose journal cannot be read. Each is a container, from which files can be copied.
  void KeepUnlistedParts(const Snapshot& snapshot) {
    const Layout& layout = core_.layout();
    std::set<std::string> listed;
    for (const PartInfo& part : snapshot.manifest().parts) listed.insert(layout.PartPath(part));
    for (const DirectoryEntry& entry : layout.storage->List(layout.Hidden())) {
      const std::string path = layout.Hidden(entry.name);
      if (!entry.name.starts_with("staged-") || listed.contains(path)) continue;
      Keep(entry.attributes.IsDirectory() ? JoinPath(path, kMapDataName) : path);
    }
  }

  // The data is not touched, so this also suits a MapFile in an order of its own.
  void RebuildIndex(const Snapshot& snapshot, const PartInfo& part) {
    IndexSampler sampler;
    ScanParts(
        {{snapshot.PartOf(part.id).get(), {part.header.size, part.length - part.header.size}}},
        snapshot.files().task, [&](size_t, const ScannedRange& found) {
          for (const auto& record : found.records)
            sampler.Add(found.Key(record), record.unit.offset);
        });
    const Layout& layout = core_.layout();
    Storage& storage = *layout.storage;
    const std::string index = layout.IndexPath(part);
    if (layout.IsReachedThroughLink(layout.PartPath(part))) {
      return report_(index + ": not rebuilt, because it is reached through a symbolic link");
    }
    Keep(index);
    core_.committer()->TakeSteps([&](IntentBuilder& steps) {
      const std::string draft = layout.Hidden("index.new");
      const auto owner = Ownership::Of(storage.Stat(layout.DataPath(part)).value());
      WriteMapIndex(storage.Create(draft, owner), part.header.key_class, sampler.entries());
      steps.Install(IntentBuilder::kInstall, draft, index);
    });
    report_("rebuilt " + index);
  }

  // Copies the chunks that can be read to a file of another name, and removes the damaged one.
  void SaveRemains(const std::string& path) {
    const HeldNode directory = FindPath(container_, DirectoryOf(path)).value();
    const HeldNode damaged = FindPath(container_, path).value();
    const Attributes& attributes = damaged.attributes();
    core_.Read([&](Tree& tree) { tree.ClearSuspicion(damaged.id()); });
    std::optional<HeldNode> remains;
    std::string name = std::string(NameOf(path).substr(0, kMaxNameSize - 32)) + ".damaged";
    while (FindPath(container_, JoinPath(DirectoryOf(path), name))) name += '_';

    uint64_t saved = 0;
    std::string chunk;
    const auto snapshot = core_.reader().snapshot();
    const bool takes_any_name =
        snapshot->key_class().IsByteString() && snapshot->WhyUnfitForFiles().empty();
    for (uint64_t at = 0; at < attributes.size && takes_any_name; at += kChecksumChunk) {
      try {
        chunk.resize(kChecksumChunk);
        chunk.resize(container_.Read(damaged.id(), at, chunk));
      } catch (const Error&) {
        continue;
      }
      if (!remains) {
        remains.emplace(container_,
                        container_.Create(directory.id(), name,
                                          {attributes.mode, attributes.uid, attributes.gid}));
      }
      container_.Write(remains->id(), at, chunk);
      saved += chunk.size();
    }
    container_.Unlink(directory.id(), NameOf(path));
    if (!remains) return report_(fmt::format("removed {}, which is damaged", path));
    container_.SetAttributes(remains->id(), {.size = attributes.size, .mtime = attributes.mtime});
    report_(fmt::format("replaced {} by {}, with {} of its {} bytes", path, name, saved,
                        attributes.size));
  }

  // Takes in what other programs have done to the parts, and has the faulty ones rewritten.
  std::shared_ptr<Snapshot> Adjust(const Snapshot& folded, const Inspection& found) {
    const ContainerFiles& files = folded.files();
    Manifest manifest = folded.manifest();
    Survey survey = SurveyParts(files.layout, *files.pool, &manifest);
    for (PartInfo& part : StageJoinedFiles(folded, manifest, report_))
      survey.parts.push_back(std::move(part));
    const Snapshot earlier(files, std::move(manifest), folded.catalog(), folded.source());
    Stage stage(*Reconcile(files, survey, earlier));
    for (PartInfo& part : stage.manifest().parts) {
      const bool is_torn_copy = part.is_staged && !part.gaps.empty();
      part.is_ours |= is_torn_copy;
      if (is_torn_copy || (!part.IsInUse() && (found.damaged_parts.contains(part.id) ||
                                               found.untidy_parts.contains(part.id)))) {
        part.records = std::max(part.records, part.live_records + 1);
      }
    }
    return stage.Finish();
  }

  Container& container_;
  Core& core_;
  const Reporter& report_;
};

}  // namespace

void Repair(const std::string& path, OpenOptions options, const Reporter& report) {
  options.access = Access::kWrite;
  const auto repair = [&] {
    Container container = Core::Wrap(Core::OpenToInspect(path, options));
    return Repairer(container, report).Run();
  };
  if (repair()) repair();
}

}  // namespace seqfs
