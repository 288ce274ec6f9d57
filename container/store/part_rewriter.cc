#include "container/store/part_rewriter.h"

#include "container/parts/survey.h"
#include "container/stage/record_pump.h"

namespace seqfs {
namespace {

using Kind = Plan::Rewrite::Kind;

class PartRewriter {
 public:
  PartRewriter(const Snapshot& staged, const Plan& plan, Stage& stage)
      : staged_(staged), layout_(staged.layout()), plan_(plan), stage_(stage) {}

  std::optional<RewrittenParts> Run() && {
    Sorter items;
    Progress progress("committing", SortByRewrite(items), staged_.files().task);
    RewrittenParts result;
    const auto rows = items.Finish();
    bool more = rows->Next();
    for (size_t number = 0; number < plan_.rewrites.size(); ++number) {
      const Plan::Rewrite& rewrite = plan_.rewrites[number];
      if (rewrite.kind == Kind::kAdopt) {
        result.replacements.push_back({rewrite.target, staged_.manifest().parts.back(), false});
        continue;
      }
      const auto target = TargetOf(rewrite);
      if (!target) return std::nullopt;
      RecordPump pump(staged_, stage_, *target, progress);
      for (; more && LoadU32(rows->key().data()) == number; more = rows->Next()) {
        pump.Add(Unpack<PendingRecord>(rows->value()));
      }
      for (const PartInfo& part : pump.Finish(rewrite.kind != Kind::kMerge)) {
        if (rewrite.kind == Kind::kMerge) {
          result.added.push_back(part);
        } else {
          result.replacements.push_back({rewrite.target, part, rewrite.kind == Kind::kAppend});
        }
      }
      if (pump.stored_own_marker()) return std::nullopt;
    }
    return result;
  }

 private:
  // Each key starts with the number of the record's rewrite. Returns the weight of all records.
  uint64_t SortByRewrite(Sorter& items) const {
    uint64_t work = 0;
    ForEachRowOf(staged_, plan_.SourceIds(), [&](std::string_view row, Entry& entry) {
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
      work += WeightOf(item.entry);
    });
    return work;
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

  const Snapshot& staged_;
  const Layout& layout_;
  const Plan& plan_;
  Stage& stage_;
};

}  // namespace

std::optional<RewrittenParts> RewriteParts(const Snapshot& staged, const Plan& plan, Stage& stage) {
  return PartRewriter(staged, plan, stage).Run();
}

}  // namespace seqfs
