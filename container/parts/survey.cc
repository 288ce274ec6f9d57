#include "container/parts/survey.h"

#include <algorithm>

#include "container/base/fail.h"
#include "container/base/hash.h"
#include "container/base/path.h"
#include "container/base/pipeline.h"
#include "container/format/map_index.h"

namespace seqfs {
namespace {

constexpr uint64_t kTailSize = 4 * kKiB;
constexpr size_t kMaxFolderDepth = 32;

class Surveyor {
 public:
  Surveyor(const Layout& layout, FilePool& files, const std::vector<PartInfo>& known,
           bool trusts_names)
      : layout_(layout), files_(files), known_(known), trusts_names_(trusts_names) {}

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
  void AddFolder(const std::string& folder, const std::vector<DirectoryEntry>& entries) {
    Pipeline<DirectoryEntry> ahead([this](const DirectoryEntry& entry) { Add(entry); }, kMaxWidth);
    for (DirectoryEntry entry : entries) {
      const bool is_hidden = IsHiddenName(entry.name);
      entry.name = JoinPath(folder, entry.name);
      if (is_hidden || entry.name == kVisibleIntentName) continue;
      const PartInfo* known = trusts_names_ ? FindPart(known_, entry.name) : nullptr;
      if (known != nullptr && known->is_ours && known->is_map_file &&
          entry.attributes.IsDirectory()) {
        survey_.parts.push_back(*known);
      } else if (layout_.storage->IsRemote()) {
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
    if (IsMapFile(entries)) return AddPart(name, true);
    if (entries.empty()) survey_.strays.push_back(path + ": an empty folder");
    ancestors_.push_back(inode);
    AddFolder(name, entries);
    ancestors_.pop_back();
  }

  void AddPart(const std::string& name, bool is_map_file) {
    PartInfo part{.name = name, .is_map_file = is_map_file};
    const std::string path = layout_.DataPath(part);
    const auto open = files_.Open(path);
    try {
      Header header = ReadHeader(*open->raw);
      if (survey_.model.size == 0) survey_.model = header;
      SetHeader(part, std::move(header));
    } catch (const Error& error) {
      if (error.code() == EREMOTEIO) throw;
      const std::string message = fmt::format("{}: {}", path, error.what());
      const bool is_stray = dynamic_cast<const ForeignFormatError*>(&error) != nullptr;
      const bool is_damaged = dynamic_cast<const DamageError*>(&error) != nullptr;
      const PartInfo* known = FindPart(known_, name);
      if (known == nullptr || !known->is_checksummed) {
        if (layout_.shape != Shape::kFolder || !(is_stray || is_damaged)) {
          if (is_damaged) throw DamageError(message);
          const bool has_remedy = message.find("; ") != std::string::npos;
          Fail(error.code(), "{}{}", message,
               has_remedy ? "" : "; name a SequenceFile, a MapFile or a folder of them");
        }
        // Another program may not have finished writing the header.
        const bool is_fault = is_damaged && !part.IsInUse();
        (is_fault ? survey_.damaged : survey_.strays).push_back(message);
        if (is_fault) survey_.damaged_paths.push_back(path);
        return;
      }
      // A read error says nothing about the bytes.
      if (!is_stray && !is_damaged && error.code() != ENOTSUP) throw;
    }
    const Attributes attributes = layout_.storage->Stat(path).value_or(Attributes{});
    part.length = open->raw->Size();
    part.mtime = attributes.mtime;
    survey_.mode &= attributes.mode;
    survey_.parts.push_back(std::move(part));
  }

  const Layout& layout_;
  FilePool& files_;
  const std::vector<PartInfo>& known_;
  const bool trusts_names_;
  Survey survey_;
  std::vector<uint64_t> ancestors_;
};

}  // namespace

Survey SurveyParts(const Layout& layout, FilePool& files, const std::vector<PartInfo>& known,
                   bool trusts_names) {
  return Surveyor(layout, files, known, trusts_names).Run();
}

uint64_t TailHash(const File& file, const PartInfo& part) {
  const uint64_t size = std::min(kTailSize, part.length - part.header.size);
  return Hash(file.Read({part.length - size, size}));
}

Likeness Compare(const PartInfo& known, const PartInfo& found, const Layout& layout,
                 FilePool& files) {
  if (known.is_map_file != found.is_map_file) return Likeness::kOther;
  if (found.is_ours) return Likeness::kSame;  // The survey has trusted its name.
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
