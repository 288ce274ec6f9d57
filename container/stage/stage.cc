#include "container/stage/stage.h"

#include "container/parts/part_labels.h"

namespace seqfs {

Stage::Stage(const Snapshot& base)
    : files_(base.files()),
      manifest_(base.manifest()),
      catalog_(base.catalog()),
      copies_catalog_(base.source() != Snapshot::Source::kOwnCatalog) {
  manifest_.is_format_1 = false;
  if (manifest_.lineage.container == 0) manifest_.lineage.container = RandomNumber();
}

std::unique_ptr<PartWriter> Stage::NewPart() {
  PartInfo info{.id = manifest_.next_id++, .is_map_file = manifest_.has_map_files, .is_ours = true};
  info.header = NewHeader(manifest_.model);
  if (layout().shape == Shape::kFolder) {
    if (!folder_digest_) {
      std::vector<PartInfo> staying = manifest_.parts;
      std::erase_if(staying, std::mem_fn(&PartInfo::HasDeadRecords));
      folder_digest_ = FolderDigestOf(staying);
    }
    info.folder_digest = *folder_digest_ += info.Identity();
  }
  Header header = info.header;
  SetLabels(header, {manifest_.lineage.container, info.folder_digest});
  return std::make_unique<PartWriter>(layout(), std::move(info), header, layout().FileOwner());
}

std::unique_ptr<PartWriter> Stage::NewReplacement(const Header& model, bool is_map_file,
                                                  const Ownership& owner) {
  Header header = NewHeader(model);
  SetLabels(header, {manifest_.lineage.container});
  return std::make_unique<PartWriter>(
      layout(), PartInfo{.id = manifest_.next_id++, .is_map_file = is_map_file}, header, owner);
}

void Stage::SetRow(std::string_view key, const Entry& entry) {
  scratch_.clear();
  Packer{scratch_}(entry);
  rows_.Add(key, scratch_);
}

void Stage::RemoveRow(std::string_view key, const Entry& old) {
  removals_.Add(key, {});
  // A link's target is its content, and must go even if the name is used again.
  if (old.attributes.IsSymlink()) NoteRemoved(key);
}

void Stage::NoteRemoved(std::string_view key) {
  if (copies_catalog_) return;
  for (size_t table = catalog_.tables.size(); table-- > 0;) {
    const uint64_t id = manifest_.tables[table].id;
    if (id >= manifest_.purge_from) return;
    if (catalog_.tables[table]->Find(key)) manifest_.purge_from = id;
  }
}

std::shared_ptr<Snapshot> Stage::FinishCommit(uint64_t merge_above) {
  const auto& tables = manifest_.tables;
  const bool has_several = tables.size() > 1 && tables[1].id > merge_above;
  const bool has_rows = rows_.count() > 0;
  const uint64_t purge_from = std::exchange(manifest_.purge_from, UINT64_MAX);
  // No older table holds a row that a removal hides, so the removals can go too.
  return WriteTable(std::min(purge_from, has_several || has_rows ? merge_above : UINT64_MAX),
                    Removals::kDrop);
}

std::shared_ptr<Snapshot> Stage::WriteTable(uint64_t merge_from, Removals removals) {
  auto& tables = catalog_.tables;
  uint64_t count = rows_.count() + removals_.count();
  if (copies_catalog_) manifest_.tables.assign(tables.size(), {});
  const auto must_merge = [&] {
    return !tables.empty() && (copies_catalog_ || manifest_.tables.front().id >= merge_from);
  };
  if (count > 0 || copies_catalog_ || must_merge()) {
    Cursors sources;
    sources.push_back(rows_.Finish());
    sources.push_back(removals_.Finish());
    while (must_merge() || (!tables.empty() && tables.front()->root().rows <= 2 * count)) {
      count += tables.front()->root().rows;
      sources.push_back(tables.front()->All());
      tables.erase(tables.begin());
      manifest_.tables.erase(manifest_.tables.begin());
    }
    const uint64_t id = manifest_.next_id++;
    const std::string path = layout().TablePath(id);
    TableWriter writer(layout().storage->Create(path, layout().FileOwner()), true);
    for (const auto rows = Overlay(std::move(sources), tables.empty() ? Removals::kDrop : removals);
         rows->Next();) {
      if (rows->value().empty()) {
        NoteRemoved(rows->key());
        manifest_.purge_from = std::min(manifest_.purge_from, id);  // The removal holds the name.
      }
      writer.Add(rows->key(), rows->value());
    }
    tables.insert(tables.begin(), writer.Finish(path, files_.cache));
    manifest_.tables.insert(manifest_.tables.begin(), {id, tables.front()->root()});
  }
  // A pool of its own, so that the files of parts that are gone get closed.
  files_.pool = std::make_shared<FilePool>(layout().storage);
  return std::make_shared<Snapshot>(files_, manifest_, catalog_, Snapshot::Source::kOwnCatalog);
}

uint64_t FolderDigestOf(const std::vector<PartInfo>& parts) {
  uint64_t digest = 0;
  for (const PartInfo& part : parts) digest += part.folder_digest != 0 ? part.Identity() : 0;
  return digest;
}

void WriteManifest(const Layout& layout, const std::string& path, const Manifest& manifest) {
  const auto file = layout.storage->Create(path, layout.FileOwner());
  file->WriteAt(0, SealDocument(kManifestName, Pack(manifest)));
  file->Sync();
}

}  // namespace seqfs
