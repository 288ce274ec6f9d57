#include "container/base/path.h"
#include "container/load/load.h"
#include "container/parts/part_labels.h"
#include "container/transfer/draft.h"

namespace seqfs {

uint64_t LoadIntoNew(const std::string& path, LoadRequest& request) {
  const auto storage = LocalStorage();
  Draft draft(path);
  const auto empty = storage->Stat(path);
  const Shape shape = (empty ? empty->IsRegular() : path.ends_with(".seq")) ? Shape::kSequenceFile
                      : path.ends_with(".map")                              ? Shape::kMapFile
                                                                            : Shape::kFolder;
  const Layout layout{
      storage, draft.path(), shape,
      empty ? Ownership::Of(*empty) : Ownership::PrivateIn(storage->Stat(draft.folder()).value())};
  const bool is_folder = shape == Shape::kFolder;
  if (is_folder) storage->MakeDirectory(layout.path, layout.DirectoryOwner());
  LoadedParts parts;
  request.Write(parts, {.storage = storage,
                        .model = request.NewModel(),
                        .has_map_files = shape == Shape::kMapFile,
                        .part_size = is_folder ? request.NewPartSize() : UINT64_MAX,
                        .file_owner = layout.FileOwner(),
                        .directory_owner = layout.DirectoryOwner(),
                        .path_of_part =
                            [&](size_t number) {
                              return is_folder ? JoinPath(layout.path, OwnPartName(number))
                                               : layout.path;
                            },
                        .needs_a_part = true});
  parts.Release();
  if (is_folder) storage->SyncDirectory(layout.path);
  if (const auto still = storage->Stat(path); empty && still) {
    if (still->IsDirectory()) storage->RemoveIfEmpty(path);
    if (still->IsRegular() && still->size == 0) storage->Remove(path);
  }
  draft.Install();
  return parts.records();
}

}  // namespace seqfs
