#include "container/catalog/manifest.h"

#include "container/storage/archive.h"

namespace seqfs {

bool BuildsOn(const Manifest& journaled, const Manifest& committed) {
  if (!journaled.is_format_1) return journaled.lineage.commit == committed.lineage.commit;
  // Format 1 has only its ids to go by. They never shrink, and a commit publishes staged parts.
  const auto is_published = [&](const PartInfo& part) {
    return part.is_staged &&
           std::ranges::count(committed.parts, part.Identity(), &PartInfo::Identity) > 0;
  };
  return committed.is_format_1 && journaled.next_id >= committed.next_id &&
         std::ranges::none_of(journaled.parts, is_published);
}

Manifest UnpackManifest(std::string_view body, uint64_t version) {
  Manifest manifest;
  Unpacker(body, version == 1)(manifest);
  if (version == 1) {
    manifest.is_format_1 = true;
    manifest.lineage.commit = Hash(body);  // So that a journal or an intent can name it.
    manifest.purge_from = 0;               // Any of its tables may hold removed names.
  }
  return manifest;
}

Manifest ReadManifest(Storage& storage, const std::string& path) {
  const Document document = ReadDocument(*storage.Open(path), path);
  return UnpackManifest(document.body, document.version);
}

}  // namespace seqfs
