#include "container/snapshot/snapshot.h"

#include "container/base/fail.h"
#include "container/base/pipeline.h"
#include "container/catalog/namer.h"
#include "container/parts/index_view.h"
#include "container/storage/memory_file.h"

namespace seqfs {

Snapshot::Snapshot(ContainerFiles files, Manifest manifest, Catalog catalog, Source source)
    : files_(std::move(files)),
      manifest_(std::move(manifest)),
      catalog_(std::move(catalog)),
      key_class_(manifest_.model.key_class),
      names_(std::make_unique<CatalogNames>(catalog_, source)) {
  for (size_t i = 0; i < manifest_.parts.size(); ++i) {
    const PartInfo& info = manifest_.parts[i];
    parts_[info.id] = {
        i, std::make_shared<Part>(info, layout().DataPath(info), files_.pool, files_.cache)};
  }
}

std::shared_ptr<Snapshot> Snapshot::FromIndexes(ContainerFiles files, Manifest manifest) {
  auto snapshot =
      std::make_shared<Snapshot>(std::move(files), std::move(manifest), Catalog{}, Source::kIndex);
  const Layout& layout = snapshot->layout();
  std::vector<SortedPart> parts;
  Pipeline<SortedPart> opening([&](SortedPart part) { parts.push_back(std::move(part)); },
                               layout.storage->IsRemote() ? kMaxWidth : UsableCores());
  for (const PartInfo& info : snapshot->manifest_.parts) {
    const std::string index = layout.IndexPath(info);
    if (!layout.storage->Stat(index)) throw NeedsScanError(index + ": missing");
    opening.Submit([&, index] {
      return SortedPart(info, snapshot->PartOf(info.id), *layout.storage->Open(index),
                        snapshot->files_.cache);
    });
  }
  opening.Drain();
  snapshot->names_ = std::make_unique<IndexView>(
      std::move(parts), snapshot->manifest_.directory_time, snapshot->files_.cache);
  return snapshot;
}

const Snapshot::Slot& Snapshot::SlotOf(uint64_t part_id) const {
  const auto found = parts_.find(part_id);
  if (found == parts_.end()) {
    throw TableDamageError(layout().path + ": the catalog refers to a part that is not listed");
  }
  return found->second;
}

const PartInfo& Snapshot::InfoOf(uint64_t part_id) const {
  return manifest_.parts[SlotOf(part_id).position];
}

const std::shared_ptr<const Part>& Snapshot::PartOf(uint64_t part_id) const {
  return SlotOf(part_id).part;
}

std::shared_ptr<const Part> Snapshot::PinnedPart(uint64_t part_id) const {
  const PartInfo& info = InfoOf(part_id);
  auto part = std::make_shared<Part>(info, layout().DataPath(info),
                                     std::make_shared<FilePool>(layout().storage), files_.cache);
  part->Pin(PartOf(part_id)->Open());
  return part;
}

void Snapshot::FillInAccess(Entry& entry) const {
  if (!entry.inherits_access) return;
  Attributes& attributes = entry.attributes;
  const Ownership owner =
      attributes.IsDirectory() ? layout().DirectoryOwner() : layout().FileOwner();
  attributes.mode = (attributes.mode & S_IFMT) | owner.mode;
  attributes.uid = owner.uid;
  attributes.gid = owner.gid;
}

std::optional<Entry> Snapshot::Find(std::string_view directory, std::string_view name) const {
  auto entry = names_->Find(directory, name);
  if (!entry && name.empty()) {
    entry = Namer::ImpliedDirectory(manifest_.directory_time);
    entry->attributes.inode = kRootInode;
  }
  if (entry) FillInAccess(*entry);
  return entry;
}

void Snapshot::List(std::string_view directory, std::string_view after, EntryVisitor visit) const {
  names_->List(directory, after, [&](std::string_view name, Entry& entry) {
    FillInAccess(entry);
    return visit(name, entry);
  });
}

std::string Snapshot::WhyUnfitForFiles() const {
  const Header& model = manifest_.model;
  if (!key_class_.IsByteString() && !key_class_.IsScalar()) {
    return fmt::format("a file name cannot be turned into a key of class {}", model.key_class);
  }
  if (!Writable(model.value_class).IsByteString()) {
    return fmt::format("a file cannot be stored in a value of class {}", model.value_class);
  }
  for (const PartInfo& part : manifest_.parts) {
    if (part.name.find('/') != std::string::npos) {
      return fmt::format("{}, such as {}", kFolderOfContainers,
                         JoinPath(layout().path, DirectoryOf(part.name)));
    }
    if (part.header.key_class != model.key_class || part.header.value_class != model.value_class) {
      return "its parts have different key or value classes";
    }
    if (part.is_map_file && !part.is_sorted) {
      return fmt::format("{} is not in its key class's own order; 'seqfs convert' sorts a copy",
                         layout().DataPath(part));
    }
  }
  return {};
}

std::string Snapshot::WhyNotEditable() const {
  if (std::string reason = WhyUnfitForFiles(); !reason.empty()) return reason;
  for (const PartInfo& part : manifest_.parts) {
    if (part.IsDamaged()) {
      return fmt::format("{} is damaged; run 'seqfs check --repair'", layout().DataPath(part));
    }
  }
  return {};
}

Catalog OpenCatalog(Storage& storage, const std::string& folder, const Manifest& manifest,
                    const std::shared_ptr<Cache>& cache) {
  Catalog catalog;
  for (const TableInfo& table : manifest.tables) {
    const std::string path = JoinPath(folder, TableName(table.id));
    auto file = storage.Stat(path) ? storage.Open(path) : std::make_shared<MemoryFile>();
    catalog.tables.push_back(std::make_shared<Table>(std::move(file), table.root, path, cache));
    catalog.tables.back()->WillSearch();
  }
  return catalog;
}

}  // namespace seqfs
