#include "container/store/create.h"

#include <algorithm>

#include "container/base/fail.h"
#include "container/base/observer.h"
#include "container/format/crc_sidecar.h"
#include "container/format/sequence_writer.h"
#include "container/parts/part_labels.h"
#include "container/stage/stage.h"
#include "container/work/kept.h"
#include "container/work/writer_lock.h"

namespace seqfs {
namespace {

constexpr uint64_t kSmallestPartSize = 64 * kKiB;
constexpr std::string_view kCreationDraftName = "created.new";

Header ModelOf(const CreateOptions& options, const Header* like) {
  Header model = like != nullptr ? *like : Header{};
  SetCompression(model, options, Compression::kRecord);
  if (model.Find(kCreatorMetadataName).empty()) {
    model.metadata.emplace_back(kCreatorMetadataName, "true");
  }
  return NewHeader(model);
}

// A creation that was cut short leaves no more than this.
bool IsUnused(Storage& storage, const std::string& path, const Attributes& attributes) {
  if (!attributes.IsDirectory()) return attributes.IsRegular() && attributes.size == 0;
  const auto entries = storage.List(path);
  const std::string hidden = JoinPath(path, kHiddenFolderName);
  return std::all_of(entries.begin(), entries.end(),
                     [](const auto& entry) { return entry.name == kHiddenFolderName; }) &&
         !storage.Stat(JoinPath(hidden, kManifestName)) &&
         !storage.Stat(JoinPath(hidden, kJournalName));
}

// Files appear whole or not at all.
void Install(const Layout& layout, const std::string& path,
             absl::FunctionRef<void(const std::string&)> write) {
  const std::string draft = layout.Hidden(kCreationDraftName);
  layout.storage->Remove(draft);
  write(draft);
  layout.storage->Rename(draft, path);
  layout.storage->SyncDirectory(std::string(DirectoryOf(path)));
}

}  // namespace

void SetCompression(Header& model, const CreateOptions& options, Compression usual) {
  model.compression = options.compression.value_or(usual);
  model.codec_class = CodecClassOf(options.codec.value_or("snappy"));
  if (model.compression == Compression::kNone) {
    if (options.codec) Fail(EINVAL, "a codec needs record or block compression, not none");
    model.codec_class.clear();
  }
}

uint64_t PartSizeOf(const CreateOptions& options) {
  const uint64_t size = options.part_size.value_or(kDefaultPartSize);
  if (size < kSmallestPartSize) Fail(EINVAL, "the part size must be 64 KiB or more");
  return size;
}

void RefuseEarlierJournal(const Layout& layout) {
  if (!layout.storage->Stat(layout.Hidden(kJournalName))) return;
  Fail(WriterOf(layout) == WriterActivity::kNone ? EEXIST : EBUSY,
       "{}: it holds uncommitted changes to an earlier {}; if that was renamed, rename this to "
       "match, or else delete it",
       layout.Hidden(), NameOf(layout.path));
}

void SetEarlierHiddenFilesAside(const Layout& layout) {
  std::vector<std::string> names;
  for (const DirectoryEntry& entry : layout.storage->List(layout.Hidden())) {
    if (entry.name != kLockName && entry.name != kKeptFolderName &&
        entry.name != kCreationDraftName) {
      names.push_back(entry.name);
    }
  }
  if (names.empty()) return;
  Log(fmt::format(
      "{}: the attributes and links of an earlier container of that name are kept in {}",
      layout.path, SetAside(layout, names)));
}

void CreateIfMissing(const std::shared_ptr<Storage>& storage, const std::string& path,
                     const CreateOptions& options, const Header* model) {
  const Manifest manifest{
      .model = ModelOf(options, model),
      .has_map_files = model == nullptr || Writable(model->key_class).HasKnownOrder(),
      .part_size = PartSizeOf(options),
      .directory_time = Time::Now(),
      .lineage = {.container = RandomNumber(), .generation = 1, .commit = RandomNumber()}};

  Layout layout{storage, storage->Resolve(path)};
  const auto found = storage->Stat(layout.path);
  if (found && !IsUnused(*storage, layout.path, *found)) return;
  if (layout.path.ends_with(".map")) layout.shape = Shape::kMapFile;
  if (found ? found->IsRegular() : layout.path.ends_with(".seq"))
    layout.shape = Shape::kSequenceFile;
  const std::string parent(DirectoryOf(layout.path));
  const auto folder = storage->Stat(parent);
  if (!folder) Fail(ENOENT, "{}: there is no folder {}; make it first", path, parent);
  // Private, since it may come to hold private files.
  layout.access = found ? Ownership::Of(*found) : Ownership::PrivateIn(*folder);
  RefuseEarlierJournal(layout);

  try {
    if (!found && layout.shape == Shape::kSequenceFile) {
      storage->Create(layout.path, layout.FileOwner());
    } else if (!found) {
      storage->MakeDirectory(layout.path, layout.DirectoryOwner());
    }
  } catch (const Error& error) {
    if (error.code() != EEXIST)
      throw;  // Else another command is creating it, and the lock decides.
  }
  const ContainerLock lock(layout, {});
  if (!IsUnused(*storage, layout.path, storage->Stat(layout.path).value_or(Attributes{}))) return;
  SetEarlierHiddenFilesAside(layout);
  storage->SyncDirectory(layout.Root());
  const PartInfo part{.is_map_file = layout.shape == Shape::kMapFile};
  if (layout.shape == Shape::kFolder) {
    Install(layout, layout.Hidden(kManifestName),
            [&](const std::string& draft) { WriteManifest(layout, draft, manifest); });
  } else {
    storage->Remove(SidecarPath(layout.DataPath(part)));
    Install(layout, layout.DataPath(part), [&](const std::string& draft) {
      Header header = manifest.model;
      SetLabels(header, {manifest.lineage.container});
      SequenceWriter(storage->Create(draft, layout.FileOwner()), header).Finish();
    });
  }
  if (part.is_map_file) {
    Install(layout, layout.IndexPath(part), [&](const std::string& draft) {
      WriteMapIndex(storage->Create(draft, layout.FileOwner()), manifest.model.key_class, {});
    });
  }
  storage->SyncDirectory(parent);
}

}  // namespace seqfs
