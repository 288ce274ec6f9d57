#include "container/commit/stage.h"

#include <set>

namespace seqfs {

Stage::Stage(const Snapshot& base)
    : site_(base.site()),
      manifest_(base.manifest()),
      catalog_(base.catalog()),
      copies_catalog_(base.source() != Snapshot::Source::kOwnCatalog) {
  if (layout().storage->Stat(layout().Hidden())) return;
  layout().storage->MakeDirectory(layout().Hidden(), layout().DirectoryOwner());
}

void Stage::SetRow(std::string_view key, const Entry& entry) {
  scratch_.clear();
  Packer{scratch_}(entry);
  rows_.Add(key, scratch_);
}

std::shared_ptr<Snapshot> Stage::Finish(uint64_t merge_above) {
  auto& tables = catalog_.tables;
  uint64_t count = rows_.count() + removals_.count();
  if (copies_catalog_) manifest_.tables.assign(tables.size(), {});
  const auto must_merge = [&](size_t table) {
    return table < tables.size() && (copies_catalog_ || manifest_.tables[table].id > merge_above);
  };
  if (count > 0 || copies_catalog_ || must_merge(1)) {
    Cursors sources;
    sources.push_back(rows_.Finish());
    sources.push_back(removals_.Finish());
    while (must_merge(0) || (!tables.empty() && tables.front()->root().rows <= 2 * count)) {
      count += tables.front()->root().rows;
      sources.push_back(tables.front()->All());
      tables.erase(tables.begin());
      manifest_.tables.erase(manifest_.tables.begin());
    }
    const uint64_t id = manifest_.next_id++;
    const std::string path = layout().TablePath(id);
    TableWriter writer(layout().storage->Create(path, layout().FileOwner()), true);
    const auto rows =
        Overlay(std::move(sources), tables.empty() ? Removals::kDrop : Removals::kKeep);
    while (rows->Next()) writer.Add(rows->key(), rows->value());
    tables.insert(tables.begin(), writer.Finish(path, site_.cache));
    manifest_.tables.insert(manifest_.tables.begin(), {id, tables.front()->root()});
  }
  // A pool of its own, so that the files of parts that are gone get closed.
  site_.files = std::make_shared<FilePool>(layout().storage);
  return std::make_shared<Snapshot>(site_, manifest_, catalog_, Snapshot::Source::kOwnCatalog);
}

void Sweep(const Layout& layout, const std::vector<const Manifest*>& manifests) {
  if (!layout.storage->Stat(layout.Hidden())) return;
  std::set<std::string> needed;
  for (const Manifest* manifest : manifests) {
    for (const TableInfo& table : manifest->tables) needed.insert(layout.TablePath(table.id));
    for (const PartInfo& part : manifest->parts) {
      if (part.is_staged) needed.insert(layout.PartPath(part));
    }
  }
  for (const DirectoryEntry& entry : layout.storage->List(layout.Hidden())) {
    const std::string path = layout.Hidden(entry.name);
    const bool is_ours = entry.name.starts_with("catalog-") || entry.name.starts_with("staged-") ||
                         entry.name.ends_with(".new");
    if (is_ours && !needed.contains(path)) layout.storage->Remove(path);
  }
}

void WriteManifest(const Layout& layout, const std::string& path, const Manifest& manifest) {
  const auto file = layout.storage->Create(path, layout.FileOwner());
  file->WriteAt(0, SealDocument(kManifestName, Pack(manifest)));
  file->Sync();
}

}  // namespace seqfs
