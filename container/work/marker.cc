#include "container/work/marker.h"

#include "container/format/crc_sidecar.h"

namespace seqfs {
namespace {

// Spark skips an empty file.
constexpr std::string_view kMarkerText =
    "A commit is changing the parts in this folder, and this file keeps jobs from reading them.\n"
    "If it stays, run 'seqfs commit' on the folder. Do not delete it.\n";

}  // namespace

void DraftMarker(const Layout& layout, bool durable) {
  if (layout.shape != Shape::kFolder) return;
  const std::string draft = layout.Hidden(kMarkerDraftName);
  layout.storage->Remove(draft);
  const auto file = layout.storage->Create(draft, layout.FileOwner());
  file->WriteAt(0, kMarkerText);
  if (durable) file->Sync();
}

void RaiseMarker(const Layout& layout) {
  if (layout.shape != Shape::kFolder) return;
  layout.storage->Rename(layout.Hidden(kMarkerDraftName), layout.MarkerPath());
}

void LowerMarker(const Layout& layout) {
  if (layout.shape != Shape::kFolder || !layout.storage->Stat(layout.MarkerPath())) return;
  layout.storage->Remove(SidecarPath(layout.MarkerPath()));
  layout.storage->Remove(layout.MarkerPath());
  layout.storage->SyncDirectory(layout.path);
}

}  // namespace seqfs
