#include "container/stage/file_stream.h"

#include "container/naming/names.h"

namespace seqfs {

FileStream::FileStream(std::shared_ptr<const Snapshot> base)
    : base_(std::move(base)), stage_(*base_), pump_(*base_, stage_, NewParts(stage_), progress_) {}

std::optional<std::string> FileStream::NextKey(std::string_view path) const {
  auto key = KeyOfPath(base_->key_class(), path);
  if (!key || base_->key_class().SortKey(*key) <= last_sort_key_) return std::nullopt;
  return key;
}

void FileStream::Add(std::string_view path, std::string key, const Attributes& attributes,
                     std::string content) {
  last_sort_key_ = base_->key_class().SortKey(key);
  pump_.Add({.row = RowKey(path),
             .key = std::move(key),
             .entry = {attributes},
             .new_content = [bytes = std::move(content)](uint64_t offset, std::span<char> out) {
               bytes.copy(out.data(), out.size(), offset);
             }});
}

std::shared_ptr<Snapshot> FileStream::Finish() {
  for (PartInfo& part : pump_.Finish()) stage_.manifest().parts.push_back(std::move(part));
  return stage_.Finish();
}

}  // namespace seqfs
