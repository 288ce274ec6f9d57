#include "container/parts/survey.h"

#include <algorithm>

#include "container/base/fail.h"
#include "container/base/hash.h"
#include "container/base/path.h"
#include "container/base/pipeline.h"
#include "container/format/crc_sidecar.h"
#include "container/format/map_index.h"
#include "container/parts/part_labels.h"
#include "container/storage/archive.h"

namespace seqfs {
namespace {

constexpr uint64_t kTailSize = 4 * kKiB;
constexpr size_t kMaxFolderDepth = 32;

bool HasEntry(const std::vector<DirectoryEntry>& entries, std::string_view name) {
  return std::ranges::binary_search(
      entries, name, {}, [](const DirectoryEntry& entry) { return std::string_view(entry.name); });
}

class Surveyor {
 public:
  Surveyor(const Layout& layout, FilePool& files, const Manifest* known, const PartTrust& trusts)
      : layout_(layout), files_(files), known_(known), trusts_(trusts) {}

  Survey Run() && {
    if (layout_.shape == Shape::kFolder) {
      AddFolder({}, layout_.storage->List(layout_.path));
      std::sort(survey_.parts.begin(), survey_.parts.end(),
                [](const PartInfo& a, const PartInfo& b) { return a.name < b.name; });
    } else {
      AddPart({}, layout_.shape == Shape::kMapFile);
    }
    return std::move(survey_);
  }

 private:
  [[nodiscard]] const PartInfo* Known(std::string_view name) const {
    return known_ != nullptr ? FindPart(known_->parts, name) : nullptr;
  }

  // Takes a known part as it is, if that is allowed and nothing speaks against it.
  bool AddUnopened(const DirectoryEntry& entry) {
    const PartInfo* known = trusts_ ? Known(entry.name) : nullptr;
    if (known == nullptr || known->is_map_file != entry.attributes.IsDirectory() ||
        !trusts_(*known)) {
      return false;
    }
    // On a server even a look at the length takes a request. Our own names are never used again.
    if (layout_.storage->IsRemote()) {
      if (!known->is_ours || !known->is_map_file) return false;
    } else {
      const auto data = layout_.storage->Stat(layout_.DataPath(*known));
      if (!data || data->size != known->length ||
          (!known->is_ours && data->mtime != known->mtime)) {
        return false;
      }
      survey_.mode &= data->mode;
    }
    survey_.parts.emplace_back(*known).is_trusted = true;
    return true;
  }

  void AddFolder(const std::string& folder, const std::vector<DirectoryEntry>& entries) {
    Pipeline<DirectoryEntry> ahead([this](const DirectoryEntry& entry) { Add(entry); }, kMaxWidth);
    for (DirectoryEntry entry : entries) {
      if (entry.name == kMarkerName) survey_.marked_folders.push_back(folder);
      if (IsHiddenName(entry.name) || entry.name == kMarkerName) continue;
      if (entry.attributes.IsRegular() && HasEntry(entries, HiddenFolderNameFor(entry.name))) {
        survey_.members.push_back(JoinPath(folder, entry.name));
      }
      entry.name = JoinPath(folder, entry.name);
      if (AddUnopened(entry)) continue;
      if (layout_.storage->IsRemote()) {
        ahead.Submit([this, entry] { return Fetch(entry); });
      } else {
        Add(entry);
      }
    }
    ahead.Drain();
  }

  // Gets what Add, and then a comparison or a scan, would each have to wait for. Thread-safe.
  [[nodiscard]] DirectoryEntry Fetch(DirectoryEntry entry) const {
    const PartInfo part{.name = entry.name, .is_map_file = entry.attributes.IsDirectory()};
    if (part.is_map_file ? IsMapFile(layout_.storage->List(layout_.PartPath(part)))
                         : entry.attributes.IsRegular()) {
      const auto file = files_.Open(layout_.DataPath(part))->raw;
      file->WillRead({0, kKiB});
      // A MapFile is seldom scanned.
      const uint64_t tail = part.is_map_file ? 0 : std::min(kTailSize, file->Size());
      file->WillRead({file->Size() - tail, tail});
    }
    return entry;
  }

  void Add(const DirectoryEntry& entry) {
    if (entry.attributes.IsDirectory()) {
      AddSubfolder(entry.name, entry.attributes.inode);
    } else if (entry.attributes.IsRegular()) {
      AddPart(entry.name, false);
    } else {
      survey_.strays.push_back(JoinPath(layout_.path, entry.name) + ": not a regular file");
    }
  }

  void AddSubfolder(const std::string& name, uint64_t inode) {
    const std::string path = JoinPath(layout_.path, name);
    if (ancestors_.size() == kMaxFolderDepth ||
        (inode != 0 && std::count(ancestors_.begin(), ancestors_.end(), inode) > 0)) {
      survey_.strays.push_back(path + ": a loop of links, or nested too deeply");
      return;
    }
    const auto entries = layout_.storage->List(path);
    if (HasEntry(entries, kHiddenFolderName)) survey_.members.push_back(name);
    if (IsMapFile(entries)) return AddPart(name, true);
    const auto is_sidecar = [](const DirectoryEntry& entry) { return IsSidecarName(entry.name); };
    if (IsOwnPartName(name) && std::ranges::all_of(entries, is_sidecar)) {
      return survey_.hollow_parts.push_back(path);
    }
    if (entries.empty()) survey_.strays.push_back(path + ": an empty folder");
    ancestors_.push_back(inode);
    AddFolder(name, entries);
    ancestors_.pop_back();
  }

  // Returns whether the file is a part all the same.
  bool NoteBadHeader(const PartInfo& part, const Error& error) {
    const std::string path = layout_.DataPath(part);
    const std::string message = fmt::format("{}: {}", path, error.what());
    const bool is_stray = dynamic_cast<const ForeignFormatError*>(&error) != nullptr;
    const bool is_damaged = error.kind() == ErrorKind::kDamage;
    if (const PartInfo* known = Known(part.name); known != nullptr && known->is_checksummed) {
      // A read error says nothing about the bytes.
      if (!is_stray && !is_damaged && error.code() != ENOTSUP)
        throw Error(error.code(), error.what());
      return true;
    }
    if (layout_.shape != Shape::kFolder || !(is_stray || is_damaged)) {
      if (is_damaged) throw DamageError(message);
      if (const auto* unknown = dynamic_cast<const UnknownCodecError*>(&error)) {
        throw UnknownCodecError(unknown->header(), path);
      }
      const auto* unsupported = dynamic_cast<const UnsupportedFileError*>(&error);
      const bool has_remedy = unsupported != nullptr && unsupported->names_remedy();
      Fail(error.code(), "{}{}", message,
           has_remedy ? "" : "; name a SequenceFile, a MapFile or a folder of them");
    }
    // Another program may not have finished writing the header.
    if (is_damaged && !part.IsInUse()) {
      survey_.damaged.push_back({layout_.PartPath(part), message});
    } else {
      survey_.strays.push_back(message);
    }
    return false;
  }

  // An index maps keys to offsets, and would pass for a part that holds numbers.
  bool NoteLoneIndex(const PartInfo& part, const Header& header) {
    if (part.is_map_file || NameOf(part.name) != kMapIndexName ||
        header.value_class != kLongClass) {
      return false;
    }
    const std::string path = layout_.PartPath(part);
    const std::string folder(DirectoryOf(path));
    const auto entries = layout_.storage->List(folder);
    const bool is_all_there_is =
        folder != layout_.path && std::ranges::all_of(entries, [](const DirectoryEntry& entry) {
          return entry.name == kMapIndexName || entry.name == "bloom" || IsSidecarName(entry.name);
        });
    survey_.damaged.push_back(
        {is_all_there_is ? folder : path,
         JoinPath(folder, kMapDataName) + ": missing, though its index is there"});
    return true;
  }

  void AddPart(const std::string& name, bool is_map_file) {
    PartInfo part{.name = name, .is_map_file = is_map_file};
    const std::string path = layout_.DataPath(part);
    const auto open = files_.Open(path);
    std::optional<Header> header;
    try {
      header = ReadHeader(*open->raw);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kServer) throw;
      if (!NoteBadHeader(part, error)) return;
    }
    const Attributes attributes = layout_.storage->Stat(path).value_or(Attributes{});
    part.length = open->raw->Size();
    part.mtime = attributes.mtime;
    part.change_stamp = Hash(Pack(attributes.inode, attributes.mtime, attributes.ctime));
    if (header) {
      if (NoteLoneIndex(part, *header)) return;
      SetHeader(part, *header);
      if (IsOwnPartName(name) && known_ != nullptr && Known(name) == nullptr &&
          known_->lineage.HasRetired(part.Identity())) {
        return survey_.retired.push_back(std::move(part));
      }
      NoteLabels(part, std::move(*header));
    }
    survey_.mode &= attributes.mode;
    survey_.parts.push_back(std::move(part));
  }

  void NoteLabels(PartInfo& part, Header header) {
    const PartLabels labels = PartLabels::Of(header);
    if (IsOwnPartName(NameOf(part.name))) part.folder_digest = labels.folder_digest;
    part.is_ours = part.folder_digest != 0;
    if (survey_.container == 0 && (part.is_ours || layout_.shape != Shape::kFolder)) {
      survey_.container = labels.container;
    }
    if (survey_.model.size != 0) return;
    if (labels.container != 0) SetLabels(header, {});
    survey_.model = std::move(header);
  }

  const Layout& layout_;
  FilePool& files_;
  const Manifest* known_;
  const PartTrust& trusts_;
  Survey survey_;
  std::vector<uint64_t> ancestors_;
};

}  // namespace

Survey SurveyParts(const Layout& layout, FilePool& files, const Manifest* known,
                   const PartTrust& trusts) {
  return Surveyor(layout, files, known, trusts).Run();
}

uint64_t TailHash(const File& file, const PartInfo& part) {
  const uint64_t size = std::min(kTailSize, part.length - part.header.size);
  return Hash(file.Read({part.length - size, size}));
}

Likeness Compare(const PartInfo& known, const PartInfo& found, const Layout& layout,
                 FilePool& files) {
  if (known.is_map_file != found.is_map_file) return Likeness::kOther;
  if (found.is_trusted) return Likeness::kSame;
  const Likeness by_length = found.length == known.length  ? Likeness::kSame
                             : found.length > known.length ? Likeness::kGrown
                                                           : Likeness::kCut;
  if (known.is_checksummed) {
    // Rescanning would pass damage off as content, so only another marker means another part.
    // It is looked for where it was, since a damaged length in the header would move it.
    const auto file = files.Open(layout.DataPath(found))->raw;
    std::string marker(kMarkerSize, '\0');
    file->ReadAt(known.header.size - kMarkerSize, marker);
    const bool is_same = found.header.size == 0 || MarkersResemble(known.header.marker, marker);
    return is_same ? by_length : Likeness::kOther;
  }
  if (found.header_hash != known.header_hash || by_length == Likeness::kCut ||
      TailHash(*files.Open(layout.DataPath(found))->raw, known) != known.tail_hash) {
    return Likeness::kOther;
  }
  return by_length;
}

Likeness Compare(const PartInfo& known, const Survey& survey, const Layout& layout,
                 FilePool& files) {
  const PartInfo* found = FindPart(survey.parts, known.name);
  return found != nullptr ? Compare(known, *found, layout, files) : Likeness::kOther;
}

void SetHeader(PartInfo& part, Header header) {
  part.header_hash = Hash(EncodeHeader(header), header.version);
  header.metadata.clear();
  part.header = std::move(header);
}

const PartInfo* FindPart(const std::vector<PartInfo>& parts, std::string_view name) {
  const auto found = std::partition_point(parts.begin(), parts.end(), [&](const PartInfo& part) {
    return !part.is_staged && part.name < name;
  });
  return found != parts.end() && !found->is_staged && found->name == name ? &*found : nullptr;
}

}  // namespace seqfs
