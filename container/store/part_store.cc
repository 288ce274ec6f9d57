#include "container/store/part_store.h"

#include <algorithm>

#include "container/base/fail.h"
#include "container/base/observer.h"
#include "container/format/crc_sidecar.h"
#include "container/parts/part_labels.h"
#include "container/parts/survey.h"
#include "container/store/intent_builder.h"
#include "container/store/part_rewriter.h"
#include "container/store/plan.h"
#include "container/work/kept.h"
#include "container/work/sweep.h"

namespace seqfs {
namespace {

using enum IntentBuilder::Phase;

// Stages one commit, and lists the steps that publish it.
class Publisher {
 public:
  Publisher(const Snapshot& staged, uint64_t base_commit, const PublishOptions& options,
            bool may_append)
      : staged_(staged),
        layout_(staged.layout()),
        base_commit_(base_commit),
        options_(options),
        plan_(PlanCommit(staged, may_append, options.compacts)),
        stage_(staged),
        steps_(layout_) {}

  // Empty if a part cannot be appended to after all.
  std::optional<Publication> Run() && {
    const Survey survey = CheckParts();
    // New parts are labelled with the parts that they will lie beside.
    std::erase_if(stage_.manifest().parts,
                  [&](const PartInfo& part) { return plan_.sources.contains(part.id); });
    const auto rewritten = RewriteParts(staged_, plan_, stage_);
    if (!rewritten) return std::nullopt;
    for (const PartInfo& part : rewritten->added) AddNew(part);
    for (const auto& [old, staged, appends] : rewritten->replacements)
      Replace(*old, staged, appends);
    RetireSources();
    for (const PartInfo& part : staged_.manifest().parts) {
      if (plan_.sources.contains(part.id) || replaced_.contains(part.id)) continue;
      if (part.is_staged) {
        AddNew(part);
      } else {
        parts_.push_back(part);
      }
    }
    AddLabelIfNoneIsRight();
    SetLeftoversAside(survey);
    const bool removes = !retired_.empty() || staged_.manifest().purge_from != UINT64_MAX;
    auto snapshot = FinishManifest();
    CheckParts();
    const Lineage& lineage = snapshot->manifest().lineage;
    Intent intent = std::move(steps_).Finish(lineage.container, base_commit_, lineage.commit);
    DraftIntent(layout_, intent);
    return Publication{std::move(snapshot), std::move(intent), std::move(notes_), removes};
  }

 private:
  [[nodiscard]] bool WillChange(const PartInfo& part) const {
    return plan_.sources.contains(part.id) ||
           (plan_.rewrites.size() == 1 && plan_.rewrites[0].target == &part);
  }

  // Throws if another program has changed a part, or is about to change one that we will.
  Survey CheckParts() const {
    FilePool files(layout_.storage);
    Survey survey = SurveyParts(layout_, files, &staged_.manifest(),
                                [&](const PartInfo& part) { return !WillChange(part); });
    for (const PartInfo& part : staged_.manifest().parts) {
      if (part.is_staged) continue;
      const std::string path = layout_.DataPath(part);
      const Likeness likeness = Compare(part, survey, layout_, files);
      if (likeness != Likeness::kSame && (likeness != Likeness::kGrown || WillChange(part)) &&
          (likeness != Likeness::kCut || !plan_.sources.contains(part.id) ||
           !part.HasDeadRecords())) {
        Fail(
            ESTALE,
            "{}: another program has changed it, so nothing was committed; once it is not mounted, "
            "merge the changes with 'seqfs check --repair'",
            path);
      }
      if (WillChange(part) && layout_.storage->IsOpenForWriting(path)) {
        Fail(ETXTBSY, "{}: another program has it open for writing, so nothing was committed",
             path);
      }
    }
    return survey;
  }

  // A copy without the hidden folder is known to be whole by a part whose label is right. If the
  // commit only takes parts away, an empty part has to carry it.
  void AddLabelIfNoneIsRight() {
    const uint64_t digest = FolderDigestOf(parts_);
    if (digest == 0 || std::ranges::count(parts_, digest, &PartInfo::folder_digest) > 0) return;
    AddNew(stage_.NewPart()->Finish());
  }

  void SetLeftoversAside(const Survey& survey) {
    for (const PartInfo& part : survey.retired) {
      SetAside(layout_.PartPath(part), "an earlier commit had retired it");
    }
    for (const std::string& path : survey.hollow_parts) steps_.Remove(kSettle, path);
    if (!options_.sets_damage_aside) return;
    for (const Survey::Damaged& file : survey.damaged) SetAside(file.path, "it is damaged");
  }

  void SetAside(const std::string& path, std::string_view reason) {
    // With a suffix, so that a part in the kept folder does not pass for one of a commit.
    const std::string kept = steps_.SetAside(path, KeptNameOf(layout_, path) + ".old");
    notes_.push_back(fmt::format("moved {} to {}, because {}", path, kept, reason));
  }

  std::shared_ptr<Snapshot> FinishManifest() {
    std::ranges::sort(parts_, {}, &PartInfo::name);
    Manifest& manifest = stage_.manifest();
    manifest.parts = std::move(parts_);
    ++manifest.lineage.generation;
    manifest.lineage.commit = RandomNumber();
    manifest.lineage.Retire(retired_);
    // The tables of all folds since the last commit become one, so that lookups read fewer pages.
    const auto& all = staged_.manifest().parts;
    const auto first = std::find_if(all.begin(), all.end(), std::mem_fn(&PartInfo::is_staged));
    auto snapshot = stage_.FinishCommit(first != all.end() ? first->id : UINT64_MAX);

    const std::string draft = layout_.Hidden("manifest.new");
    WriteManifest(layout_, draft, snapshot->manifest());
    steps_.Install(kSettle, draft, layout_.Hidden(kManifestName));
    const std::string journal = layout_.Hidden(kJournalName);
    if (options_.draft_journal) {
      steps_.Install(kSettle, options_.draft_journal(snapshot->manifest()), journal);
    } else {
      steps_.Remove(kSettle, journal);
    }
    return snapshot;
  }

  void RetireSources() {
    for (const PartInfo& part : staged_.manifest().parts) {
      if (part.is_staged || !plan_.sources.contains(part.id)) continue;
      KeepTornTail(part);
      retired_.push_back(part.Identity());
      if (!replaced_.contains(part.id)) Retire(part);
    }
  }

  // It may hold records that only a person can make out.
  void KeepTornTail(const PartInfo& part) const {
    if (part.gaps.empty() || part.IsDamaged()) return;
    const std::string path = layout_.DataPath(part);
    Log(fmt::format("{}: its torn tail is cut off, and kept as {}", path,
                    KeepOriginal(layout_, path, part.gaps.front().span.offset)));
  }

  void Retire(const PartInfo& part) {
    const std::string path = layout_.PartPath(part);
    const auto is_ours = [](const DirectoryEntry& entry) {
      return entry.name == kMapDataName || entry.name == kMapIndexName || IsSidecarName(entry.name);
    };
    if (part.is_map_file && !std::ranges::all_of(layout_.storage->List(path), is_ours)) {
      return SetAside(path, "it holds files that seqfs has not made");
    }
    steps_.Remove(kSettle, path);
  }

  void AddNew(const PartInfo& staged) {
    PartInfo part = staged;
    part.is_staged = false;
    do {
      part.name = OwnPartName(stage_.manifest().next_part_number++);
    } while (layout_.storage->Stat(layout_.PartPath(part)));
    steps_.Install(kInstall, layout_.PartPath(staged), layout_.PartPath(part));
    parts_.push_back(std::move(part));
  }

  void Replace(const PartInfo& old, const PartInfo& staged, bool appends) {
    const std::string data = layout_.DataPath(old);
    if (layout_.IsReachedThroughLink(data)) {
      Fail(EPERM, "{}: it is reached through a symbolic link, so it is not changed", data);
    }
    if (appends) {  // A full disk has to show before the commit point.
      layout_.storage->OpenForWriting(data)->Reserve({old.length, staged.length - old.length + 1});
      steps_.Append(layout_.DataPath(staged), data, old.length);
    } else {
      steps_.Install(kInstall, layout_.DataPath(staged), data);
    }
    if (old.is_map_file) {
      steps_.Remove(kClear, JoinPath(layout_.PartPath(old), "bloom"));
      steps_.ReplaceIndex(layout_.IndexPath(staged), layout_.IndexPath(old));
    }
    replaced_.insert({old.id, staged.id});
    PartInfo& part = parts_.emplace_back(staged);
    part.name = old.name;
    part.is_staged = part.is_ours = false;
  }

  const Snapshot& staged_;
  const Layout& layout_;
  const uint64_t base_commit_;
  const PublishOptions& options_;
  const Plan plan_;
  Stage stage_;
  IntentBuilder steps_;
  std::vector<PartInfo> parts_;    // Of the new state.
  std::vector<uint64_t> retired_;  // By identity.
  std::vector<std::string> notes_;
  absl::flat_hash_set<uint64_t> replaced_;
};

// Appending to a file that has another hard link would change that copy of the container too.
bool IsSharedWithCopy(const Layout& layout) {
  if (layout.shape == Shape::kFolder) return false;
  const PartInfo part{.is_map_file = layout.shape == Shape::kMapFile};
  const auto is_shared = [&](const std::string& path) {
    return layout.storage->Stat(path).value_or(Attributes{}).links > 1;
  };
  return is_shared(layout.DataPath(part)) ||
         (part.is_map_file && is_shared(layout.IndexPath(part)));
}

}  // namespace

std::shared_ptr<Snapshot> Publication::Preview() const {
  ContainerFiles files = snapshot->files();
  files.layout.storage = PreviewOf(snapshot->layout(), intent);
  files.pool = std::make_shared<FilePool>(files.layout.storage);
  return std::make_shared<Snapshot>(std::move(files), snapshot->manifest(), snapshot->catalog(),
                                    snapshot->source());
}

Publication PartStore::Prepare(const Snapshot& staged, const PublishOptions& options) const {
  const uint64_t base_commit = lineage().commit;
  if (auto publication = Publisher(staged, base_commit, options, !IsSharedWithCopy(layout_)).Run())
    return std::move(*publication);
  std::vector<const Manifest*> needed = options.keep;
  needed.push_back(&staged.manifest());
  if (committed_) needed.push_back(&*committed_);
  Sweep(layout_, needed);
  return Publisher(staged, base_commit, options, false).Run().value();
}

void PartStore::Publish(const Publication& publication) {
  TakeSteps(publication.intent);
  committed_ = publication.snapshot->manifest();
  for (const std::string& note : publication.notes) Log(note);
}

Intent PartStore::PrepareSteps(const std::function<void(IntentBuilder&)>& add_steps) const {
  IntentBuilder steps(layout_);
  add_steps(steps);
  const Lineage own = lineage();
  Intent intent = std::move(steps).Finish(own.container, own.commit, own.commit);
  DraftIntent(layout_, intent);
  return intent;
}

void PartStore::TakeSteps(const Intent& intent) const {
  InstallIntent(layout_);
  CarryOut(layout_, intent);
}

}  // namespace seqfs
