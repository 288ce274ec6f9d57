#include "container/stage/part_writer.h"

#include "container/base/hash.h"
#include "container/parts/survey.h"

namespace seqfs {

PartWriter::PartWriter(const Layout& layout, PartInfo info, const Header& header,
                       const Ownership& owner)
    : layout_(layout), info_(std::move(info)), owner_(owner) {
  SetHeader(info_, header);
  data_.emplace(CreateData(), header);
}

PartWriter::PartWriter(const Layout& layout, PartInfo info, std::vector<IndexEntry> index,
                       const Ownership& owner)
    : layout_(layout), info_(std::move(info)), owner_(owner), index_(std::move(index)) {
  data_.emplace(CreateData(), info_.header, info_.length);
  last_sort_key_ = data_->format().key.SortKey(info_.last_key);
}

std::shared_ptr<WritableFile> PartWriter::CreateData() {
  info_.is_staged = info_.is_checksummed = true;
  if (info_.is_map_file) {
    layout_.storage->MakeDirectory(layout_.PartPath(info_), layout_.DirectoryOwner());
  }
  return layout_.storage->Create(layout_.DataPath(info_), owner_);
}

uint64_t PartWriter::NoteRecord(std::string_view key, Span unit, uint64_t weight) {
  if (info_.is_map_file) index_.Add(key, unit.offset);
  if (info_.is_sorted) {
    std::string sort_key = data_->format().key.SortKey(key);
    info_.is_sorted = sort_key >= last_sort_key_;
    last_sort_key_ = std::move(sort_key);
  }
  if (info_.records == 0) info_.first_key = key;
  info_.last_key = key;
  info_.keys_hash += Hash(key);
  ++info_.live_records;
  info_.weight += weight;
  return info_.records++;
}

PartInfo PartWriter::Finish() {
  data_->Finish();
  info_.length = info_.records_end = data_->size();
  info_.mtime = layout_.storage->Stat(layout_.DataPath(info_)).value_or(Attributes{}).mtime;
  if (info_.is_map_file) {
    WriteMapIndex(layout_.storage->Create(layout_.IndexPath(info_), owner_), info_.header.key_class,
                  index_.entries());
    layout_.storage->SyncDirectory(layout_.PartPath(info_));
  }
  return info_;
}

}  // namespace seqfs
