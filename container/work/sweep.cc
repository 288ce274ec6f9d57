#include "container/work/sweep.h"

#include <set>

#include "container/base/error.h"
#include "container/base/path.h"
#include "container/format/crc_sidecar.h"
#include "container/work/marker.h"

namespace seqfs {
namespace {

// Those of `found`'s permissions that give nobody more than the SequenceFile does.
uint32_t ModeWithin(const Attributes& file, const Attributes& found) {
  uint32_t allowed = S_IRWXU | (file.mode & DEFFILEMODE);
  allowed |= (allowed & (S_IRGRP | S_IROTH)) >> 2;
  if (found.gid != file.gid) allowed &= ~S_IRWXG | (allowed & S_IRWXO) << 3;
  return found.mode & (allowed | S_ISGID);
}

}  // namespace

std::vector<std::string> UnneededNames(const Layout& layout,
                                       const std::vector<const Manifest*>& manifests) {
  if (!layout.storage->Stat(layout.Hidden())) return {};
  std::set<std::string> needed;
  for (const Manifest* manifest : manifests) {
    for (const TableInfo& table : manifest->tables) needed.insert(layout.TablePath(table.id));
    for (const PartInfo& part : manifest->parts) {
      if (part.is_staged) needed.insert(layout.PartPath(part));
    }
  }
  if (layout.storage->Stat(layout.Hidden(kJournalName)))
    needed.insert(layout.Hidden(kMarkerDraftName));
  std::vector<std::string> names;
  for (const auto& [name, attributes] : layout.storage->List(layout.Hidden())) {
    const bool is_ours = name.starts_with("catalog-") || name.starts_with("staged-") ||
                         name.starts_with(kRetiredPrefix) || name.ends_with(".new");
    if (is_ours && !needed.contains(layout.Hidden(name))) names.push_back(name);
  }
  return names;
}

void Sweep(const Layout& layout, const std::vector<const Manifest*>& manifests) {
  for (const std::string& name : UnneededNames(layout, manifests)) {
    try {
      layout.storage->Remove(layout.Hidden(name));
    } catch (const Error& error) {
      // A reader has a file in it open, on NFS or the like. A later sweep gets it.
      if (error.code() != ENOTEMPTY && error.code() != EBUSY) throw;
    }
  }
}

void DropHiddenSidecars(const Layout& layout) {
  bool has_dropped = false;
  for (const auto& [name, attributes] : layout.storage->List(layout.Hidden())) {
    if (!IsSidecarName(name) || !attributes.IsRegular()) continue;
    layout.storage->Remove(layout.Hidden(name));
    has_dropped = true;
  }
  if (has_dropped) layout.storage->SyncDirectory(layout.Hidden());
}

bool IsHiddenFolderTooOpen(const Layout& layout) {
  if (layout.shape != Shape::kSequenceFile || layout.storage->IsRemote()) return false;
  const auto file = layout.storage->Stat(layout.path);
  const auto hidden = layout.storage->Stat(layout.Hidden());
  return file && hidden && (hidden->mode & (S_IXGRP | S_IXOTH) & ~ModeWithin(*file, *hidden)) != 0;
}

void TightenHiddenFolder(const Layout& layout) {
  if (!IsHiddenFolderTooOpen(layout)) return;
  Storage& storage = *layout.storage;
  const Attributes file = storage.Stat(layout.path).value_or(Attributes{});
  auto entries = storage.List(layout.Hidden());
  entries.push_back({{}, storage.Stat(layout.Hidden()).value_or(Attributes{})});
  for (auto& [name, found] : entries) {
    if (storage.IsSymlink(layout.Hidden(name))) continue;
    found.gid = file.gid;
    storage.ChangeOwnership(layout.Hidden(name), {ModeWithin(file, found), found.uid, found.gid});
  }
}

}  // namespace seqfs
