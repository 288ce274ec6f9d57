#include "container/commit/publish.h"

#include <algorithm>

#include "container/base/fail.h"
#include "container/commit/fold.h"
#include "container/commit/plan.h"
#include "container/format/crc_sidecar.h"
#include "container/parts/survey.h"

namespace seqfs {
namespace {

using Kind = Plan::Rewrite::Kind;
using StepKind = Intent::Step::Kind;

// Sidecars and indexes go first, so that none is ever stale; the manifest comes last.
enum Phase { kClear, kInstall, kSettle, kPhaseCount };

class Publisher {
 public:
  Publisher(const Snapshot& staged, bool may_append)
      : staged_(staged),
        layout_(staged.layout()),
        plan_(PlanCommit(staged, may_append)),
        stage_(staged) {
    intent_.phases.resize(kPhaseCount);
  }

  // Empty if a part cannot be appended to after all.
  std::optional<Publication> Run() && {
    CheckParts();
    if (!Rewrite()) return std::nullopt;
    for (const PartInfo& part : staged_.manifest().parts) {
      if (plan_.sources.contains(part.id) || replaced_.contains(part.id)) continue;
      if (part.is_staged) {
        AddNew(part);
      } else {
        parts_.push_back(part);
      }
    }
    std::sort(parts_.begin(), parts_.end(),
              [](const PartInfo& a, const PartInfo& b) { return a.name < b.name; });
    stage_.manifest().parts = std::move(parts_);
    // The tables of all folds since the last commit become one, so that lookups read fewer pages.
    const auto& all = staged_.manifest().parts;
    const auto first = std::find_if(all.begin(), all.end(), std::mem_fn(&PartInfo::is_staged));
    auto snapshot = stage_.Finish(first != all.end() ? first->id : UINT64_MAX);

    const std::string draft = layout_.Hidden("manifest.new");
    WriteManifest(layout_, draft, snapshot->manifest());
    AddStep(kSettle, StepKind::kRename, draft, layout_.Hidden(kManifestName));
    AddStep(kSettle, StepKind::kRemove, {}, layout_.Hidden(kJournalName));
    CheckParts();
    DraftIntent(layout_, intent_);
    return Publication{std::move(snapshot), std::move(intent_)};
  }

 private:
  [[nodiscard]] bool WillChange(const PartInfo& part) const {
    return plan_.sources.contains(part.id) ||
           (plan_.rewrites.size() == 1 && plan_.rewrites[0].target == &part);
  }

  void CheckParts() const {
    FilePool files(layout_.storage);
    const auto& known = staged_.manifest().parts;
    const Survey survey = SurveyParts(layout_, files, known);
    for (const PartInfo& part : known) {
      if (part.is_staged) continue;
      const PartInfo* found = FindPart(survey.parts, part.name);
      const Likeness likeness =
          found != nullptr ? Compare(part, *found, layout_, files) : Likeness::kOther;
      if (likeness == Likeness::kSame || (likeness == Likeness::kGrown && !WillChange(part)) ||
          (likeness == Likeness::kCut && plan_.sources.contains(part.id) &&
           part.HasDeadRecords())) {
        continue;
      }
      Fail(ESTALE,
           "{}: another program has changed it, so nothing was committed; unmount, then merge "
           "the changes with 'seqfs check --repair'",
           layout_.DataPath(part));
    }
  }

  bool Rewrite() {
    Sorter items;
    uint64_t work = 0;
    ForEachRowOf(staged_, plan_.sources, [&](std::string_view row, Entry& entry) {
      const Record& record = *entry.record;
      const bool is_staged = staged_.InfoOf(record.part).is_staged;
      const Item item{std::string(row), record.key, is_staged ? record.replaces : record.number,
                      entry};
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
      sort_key +=
          SortKeyOf(item, key_class, sorts ? ItemOrder::kKeyThenPlace : ItemOrder::kPlaceThenKey);
      items.Add(sort_key, Pack(item));
      work += WorkOf(item);
    });
    uint64_t expected = 0;
    for (const auto& source : plan_.sources) expected += staged_.InfoOf(source.first).live_records;
    if (items.count() != expected) {
      FailDamaged("{}: the catalog has {} records where the manifest counts {}", layout_.path,
                  items.count(), expected);
    }

    Progress progress("committing", work);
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
        pump.Add(Unpack<Item>(rows->value()));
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
      if (replaced_.contains(part.id)) continue;
      RemoveIfThere(kClear, SidecarPath(layout_.PartPath(part)));
      AddStep(kSettle, StepKind::kRemove, {}, layout_.PartPath(part));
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
                                  const PartInfo info{.id = stage_.manifest().next_id++,
                                                      .is_map_file = old.is_map_file};
                                  return std::make_unique<PartWriter>(layout_, info, model, owner);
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
      if (error.code() == EIO && dynamic_cast<const DamageError*>(&error) == nullptr) throw;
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

  void AddStep(Phase phase, StepKind kind, std::string_view from, std::string_view to,
               uint64_t offset = 0) {
    const size_t root = JoinPath(layout_.Root(), "x").size() - 1;
    intent_.phases[phase].push_back({kind, std::string(from.empty() ? from : from.substr(root)),
                                     std::string(to.substr(root)), offset});
  }

  void RemoveIfThere(Phase phase, const std::string& path) {
    if (layout_.storage->Stat(path)) AddStep(phase, StepKind::kRemove, {}, path);
  }

  void AddNew(const PartInfo& staged) {
    PartInfo part = staged;
    part.is_staged = false;
    do {
      part.name = fmt::format("part-{:05}", stage_.manifest().next_part_number++);
    } while (layout_.storage->Stat(layout_.PartPath(part)));
    RemoveIfThere(kClear, SidecarPath(layout_.PartPath(part)));
    AddStep(kInstall, StepKind::kRename, layout_.PartPath(staged), layout_.PartPath(part));
    parts_.push_back(std::move(part));
  }

  void Replace(const PartInfo& old, const PartInfo& staged, bool appends) {
    const std::string data = layout_.DataPath(old);
    if (layout_.storage->Resolve(data) != data) {
      Fail(EPERM, "{}: it is reached through a symbolic link, so it is not changed", data);
    }
    RemoveIfThere(kClear, SidecarPath(data));
    if (appends) {  // A full disk has to show before the commit point.
      layout_.storage->OpenForWriting(data)->Reserve({old.length, staged.length - old.length + 1});
    }
    AddStep(kInstall, appends ? StepKind::kAppend : StepKind::kRename, layout_.DataPath(staged),
            data, appends ? old.length : 0);
    if (old.is_map_file) {
      const std::string index = layout_.IndexPath(old);
      const std::string bloom = JoinPath(layout_.PartPath(old), "bloom");
      for (const std::string& path : {SidecarPath(index), bloom, SidecarPath(bloom)}) {
        RemoveIfThere(kClear, path);
      }
      AddStep(kClear, StepKind::kRemove, layout_.IndexPath(staged), index);
      AddStep(kSettle, StepKind::kRename, layout_.IndexPath(staged), index);
    }
    replaced_.insert({old.id, staged.id});
    PartInfo& part = parts_.emplace_back(staged);
    part.name = old.name;
    part.is_staged = part.is_ours = false;
  }

  const Snapshot& staged_;
  const Layout& layout_;
  const Plan plan_;
  Stage stage_;
  Intent intent_;
  std::vector<PartInfo> parts_;
  absl::flat_hash_set<uint64_t> replaced_;
};

}  // namespace

Publication PreparePublication(const Snapshot& staged, const std::vector<const Manifest*>& keep) {
  if (auto publication = Publisher(staged, true).Run()) return std::move(*publication);
  std::vector<const Manifest*> needed = keep;
  needed.push_back(&staged.manifest());
  Sweep(staged.layout(), needed);
  return Publisher(staged, false).Run().value();
}

std::string KeepOriginal(const Layout& layout, const std::string& path, uint64_t from) {
  Storage& storage = *layout.storage;
  const std::string folder = layout.Hidden(kKeptFolderName);
  if (!storage.Stat(folder)) storage.MakeDirectory(folder, layout.DirectoryOwner());
  std::string name = path.substr(layout.Root().size() + 1);
  if (path.starts_with(layout.Hidden() + '/')) name = path.substr(layout.Hidden().size() + 1);
  std::replace(name.begin(), name.end(), '/', '-');
  std::string kept = JoinPath(folder, name);
  for (int number = 2; storage.Stat(kept); ++number) {
    kept = JoinPath(folder, fmt::format("{}.{}", name, number));
  }
  const auto original = storage.Open(path);
  Input in(*original, {from, original->Size() - std::min(from, original->Size())}, kMiB);
  Output out(storage.Create(kept, layout.FileOwner()), true);
  while (!in.AtEnd()) out.Append(in.Take(std::min(kMiB, in.remaining())));
  out.Finish();
  storage.SyncDirectory(folder);
  return kept;
}

}  // namespace seqfs
