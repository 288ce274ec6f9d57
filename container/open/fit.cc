#include "container/open/fit.h"

#include "container/base/fail.h"
#include "container/stage/stage.h"

namespace seqfs {

Fit FitOf(const Manifest& manifest, const Survey& survey, const ContainerFiles& files,
          bool by_stamp) {
  Fit fit;
  size_t published = 0;
  for (const PartInfo& known : manifest.parts) {
    if (known.is_staged) continue;
    ++published;
    const PartInfo* found = FindPart(survey.parts, known.name);
    const Likeness likeness = Compare(known, survey, files.layout, *files.pool);
    if (likeness == Likeness::kCut) {
      fit.cuts.push_back(fmt::format("{}: cut short at offset {}; {} bytes are missing",
                                     files.layout.DataPath(known), found->length,
                                     known.length - found->length));
    }
    if (likeness == Likeness::kOther && known.is_ours) {
      fit.losses.push_back(fmt::format(
          "{}: {} since the last commit, with its {} records; put it back, or have a repair "
          "accept that",
          files.layout.DataPath(known), found != nullptr ? "replaced" : "missing", known.records));
    }
    fit.is_intact &= likeness != Likeness::kOther;
    fit.is_exact &= likeness != Likeness::kOther && likeness != Likeness::kGrown &&
                    (!by_stamp || found->change_stamp == known.change_stamp);
  }
  fit.is_exact &= published == survey.parts.size();
  return fit;
}

void NoteStrangers(const Manifest& manifest, Survey& survey, const ContainerFiles& files,
                   Findings& findings) {
  const auto is_stranger = [&](const PartInfo& found) {
    if (found.folder_digest == 0 || found.name.find('/') != std::string::npos) return false;
    const PartInfo* known = FindPart(manifest.parts, found.name);
    return known == nullptr ||
           Compare(*known, found, files.layout, *files.pool) == Likeness::kOther;
  };
  if (std::ranges::none_of(survey.parts, is_stranger)) return;
  const bool hides = FitOf(manifest, survey, files).is_intact;
  findings.is_mixture |= !hides;
  for (const PartInfo& part : survey.parts) {
    if (!is_stranger(part)) continue;
    findings.faults.push_back(fmt::format(
        "{}: it is from another state of the container than the hidden folder, or from another "
        "container{}; copy the container again, whole and into an empty folder, or have a repair "
        "take the part in",
        files.layout.PartPath(part), hides ? ", so it is not shown" : ""));
  }
  if (hides) std::erase_if(survey.parts, is_stranger);
}

void NoteIncompleteCopy(const std::string& folder, const Survey& survey, const Layout& layout,
                        Findings& findings) {
  std::vector<PartInfo> parts;
  const std::string prefix = folder.empty() ? folder : folder + '/';
  for (auto part = std::ranges::lower_bound(survey.parts, prefix, {}, &PartInfo::name);
       part != survey.parts.end() && part->name.starts_with(prefix); ++part) {
    if (part->folder_digest != 0 && DirectoryOf(part->name) == folder) parts.push_back(*part);
  }
  const bool is_marked = std::ranges::count(survey.marked_folders, folder) > 0;
  if (!is_marked && (parts.empty() || std::ranges::count(parts, FolderDigestOf(parts),
                                                         &PartInfo::folder_digest) > 0)) {
    return;
  }
  findings.is_mixture = true;
  findings.faults.push_back(fmt::format(
      "{}: it has no hidden folder, and {}; copy the container again, whole and into an empty "
      "folder, or have a repair accept the parts as they are",
      JoinPath(layout.path, folder),
      is_marked ? "was copied during a commit"
                : "its parts are not those of one commit: some are missing, or are from another"));
}

}  // namespace seqfs
