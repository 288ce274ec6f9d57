#include "container/commit/publish.h"

#include <algorithm>

#include "container/base/fail.h"
#include "container/commit/fold.h"
#include "container/commit/intent_builder.h"
#include "container/commit/kept.h"
#include "container/commit/plan.h"
#include "container/commit/sweep.h"
#include "container/format/crc_sidecar.h"
#include "container/parts/part_labels.h"
#include "container/parts/survey.h"

namespace seqfs {
namespace {

using Kind = Plan::Rewrite::Kind;
using enum IntentBuilder::Phase;

class Publisher {
 public:
  Publisher(const Snapshot& staged, const PublishOptions& options, bool may_append)
      : staged_(staged),
        layout_(staged.layout()),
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
    if (!Rewrite()) return std::nullopt;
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
    Intent intent =
        std::move(steps_).Finish(lineage.container, options_.base_commit, lineage.commit);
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
    steps_.Remove(kSettle, layout_.Hidden(kJournalName));
    return snapshot;
  }

  bool Rewrite() {
    Sorter items;
    uint64_t work = 0;
    ForEachRowOf(staged_, plan_.sources, [&](std::string_view row, Entry& entry) {
      const Record& record = *entry.record;
      const bool is_staged = staged_.InfoOf(record.part).is_staged;
      const PendingRecord item{std::string(row), record.key,
                               is_staged ? record.replaces : record.number, entry};
      const size_t number = is_staged && staged_.manifest().is_partitioned
                                ? *staged_.key_class().Partition(record.key, plan_.rewrites.size())
                                : plan_.sources.at(record.part);
      const PartInfo* target = plan_.rewrites[number].target;
      std::string sort_key;
      AppendU32(sort_key, number);
      // A MapFile in an order that we do not know only ever loses records, and keeps that order.
      const Writable& key_class = staged_.PartOf(record.part)->format().key;
      const bool sorts = target == nullptr ||
                         (target->is_map_file && target->is_sorted && key_class.HasKnownOrder());
      sort_key += SortKeyOf(item, key_class,
                            sorts ? RecordOrder::kKeyThenPlace : RecordOrder::kPlaceThenKey);
      items.Add(sort_key, Pack(item));
      work += WorkOf(item);
    });
    uint64_t expected = 0;
    for (const auto& source : plan_.sources) expected += staged_.InfoOf(source.first).live_records;
    if (items.count() != expected) {
      FailDamaged("{}: the catalog has {} records where the manifest counts {}", layout_.path,
                  items.count(), expected);
    }

    Progress progress("committing", work, staged_.files().task);
    const std::vector<const Inode*> no_inodes;
    const auto rows = items.Finish();
    bool more = rows->Next();
    for (size_t number = 0; number < plan_.rewrites.size(); ++number) {
      const Plan::Rewrite& rewrite = plan_.rewrites[number];
      if (rewrite.kind == Kind::kAdopt) {
        Replace(*rewrite.target, staged_.manifest().parts.back(), false);
        continue;
      }
      const auto target = TargetOf(rewrite);
      if (!target) return false;
      RecordPump pump(staged_, no_inodes, stage_, *target, progress);
      for (; more && LoadU32(rows->key().data()) == number; more = rows->Next()) {
        pump.Add(Unpack<PendingRecord>(rows->value()));
      }
      for (const PartInfo& part : pump.Finish(rewrite.kind != Kind::kMerge)) {
        if (rewrite.kind == Kind::kMerge) {
          AddNew(part);
        } else {
          Replace(*rewrite.target, part, rewrite.kind == Kind::kAppend);
        }
      }
      if (pump.stored_own_marker()) return false;
    }
    for (const PartInfo& part : staged_.manifest().parts) {
      if (part.is_staged || !plan_.sources.contains(part.id)) continue;
      KeepTornTail(part);
      retired_.push_back(part.Identity());
      if (!replaced_.contains(part.id)) Retire(part);
    }
    return true;
  }

  std::optional<RecordPump::Target> TargetOf(const Plan::Rewrite& rewrite) {
    if (rewrite.kind == Kind::kMerge) return NewParts(stage_);
    const PartInfo& old = *rewrite.target;
    const auto owner = Ownership::Of(layout_.storage->Stat(layout_.DataPath(old)).value());
    if (rewrite.kind == Kind::kReplace) {
      const Header model = WholeHeaderOf(old);
      return RecordPump::Target{model, [this, &old, model, owner] {
                                  return stage_.NewReplacement(model, old.is_map_file, owner);
                                }};
    }
    std::vector<IndexEntry> index;
    try {
      if (!layout_.storage->CanWrite(layout_.DataPath(old))) return std::nullopt;
      if (old.is_map_file) {
        index = ReadMapIndex(*layout_.storage->Open(layout_.IndexPath(old)), old.header.key_class);
      }
    } catch (const Error&) {
      return std::nullopt;
    }
    return RecordPump::Target{old.header, [this, &old, index, owner] {
                                return std::make_unique<PartWriter>(layout_, old, index, owner);
                              }};
  }

  // With its metadata, which only the file has.
  [[nodiscard]] Header WholeHeaderOf(const PartInfo& part) const {
    try {
      PartInfo found;
      Header header = ReadHeader(*staged_.PartOf(part.id)->Open()->raw);
      SetHeader(found, header);
      if (found.header_hash == part.header_hash) return header;
    } catch (const Error& error) {
      if (error.code() == EIO && error.kind() != ErrorKind::kDamage) throw;
    }
    Header header = part.header;
    header.metadata = staged_.manifest().model.metadata;
    return header;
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

Publication PreparePublication(const Snapshot& staged, const PublishOptions& options) {
  const bool may_append = !IsSharedWithCopy(staged.layout());
  if (auto publication = Publisher(staged, options, may_append).Run())
    return std::move(*publication);
  std::vector<const Manifest*> needed = options.keep;
  needed.push_back(&staged.manifest());
  Sweep(staged.layout(), needed);
  return Publisher(staged, options, false).Run().value();
}

}  // namespace seqfs
