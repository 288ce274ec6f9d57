#include "container/open/members.h"

#include <algorithm>

namespace seqfs {

MemberJoiner::MemberJoiner(ContainerFiles files, Manifest manifest)
    : files_(std::move(files)),
      manifest_(std::move(manifest)),
      namer_({TemporaryFile, files_.cache, manifest_.directory_time}) {
  manifest_.parts.clear();
  manifest_.tables.clear();
}

void MemberJoiner::Add(const std::string& name, const Snapshot& member) {
  digest_ = Hash(Pack(name, member.manifest()), digest_);
  absl::flat_hash_map<uint64_t, uint64_t> new_ids;
  for (PartInfo part : member.manifest().parts) {
    part.name = JoinPath(name, part.name);
    part.id = new_ids[part.id] = manifest_.next_id++;
    manifest_.parts.push_back(std::move(part));
  }
  const uint64_t first_inode = name.empty() ? 0 : manifest_.next_inode;
  if (!name.empty()) manifest_.next_inode += member.manifest().next_inode;

  // The keys of a single part join those of the folder that it lies in.
  const std::string_view top = member.layout().shape == Shape::kFolder ? name : DirectoryOf(name);
  Entry entry;
  for (const auto rows = member.catalog().Rows(); rows->Next();) {
    const std::string own_path = RowPath(rows->key());
    if (own_path.empty() && top != name) continue;
    Unpacker{rows->value()}(entry);
    entry.attributes.inode += first_inode;
    if (entry.record) entry.record->part = new_ids[entry.record->part];
    const std::string path = JoinPath(top, own_path);
    namer_.AddDirectoriesOf(path);
    namer_.Add(path, entry,
               entry.record                     ? Namer::Claim::kPinned
               : entry.is_implied               ? Namer::Claim::kImplied
               : entry.attributes.IsDirectory() ? Namer::Claim::kPinned
                                                : Namer::Claim::kSpecial);
  }
}

std::shared_ptr<Snapshot> MemberJoiner::Finish() && {
  std::ranges::sort(manifest_.parts, {}, &PartInfo::name);
  return std::make_shared<Snapshot>(std::move(files_), std::move(manifest_), namer_.Finish(),
                                    Snapshot::Source::kScan);
}

}  // namespace seqfs
