#pragma once

// Which parts a container has on disk, and how they compare with those that a manifest names.

#include <functional>
#include <string>
#include <vector>

#include "container/parts/file_pool.h"
#include "container/parts/layout.h"

namespace seqfs {

struct Survey {
  struct Damaged {
    std::string path;  // What a repair has to set aside, and nothing more.
    std::string message;
  };

  // Name, kind, header, length and time of each part, in order of name.
  std::vector<PartInfo> parts;
  // Parts that the manifest has retired, and that a copy of an older state has left.
  std::vector<PartInfo> retired;
  // The folders of such parts, which a copy that deletes only files has left empty.
  std::vector<std::string> hollow_parts;
  Header model;                     // The first part's, with its metadata but without labels.
  uint64_t container = 0;           // As the first labelled part says.
  uint32_t mode = ALLPERMS;         // The permissions that all parts grant.
  std::vector<std::string> strays;  // Why each file that is no part was skipped.
  std::vector<Damaged> damaged;     // Parts without a readable header, or without their data.
  // The names of the parts and subfolders that have a hidden folder of their own.
  std::vector<std::string> members;
  // The names of the folders that hold a commit marker; the empty name is the container's own.
  std::vector<std::string> marked_folders;
};

// Says of a known part whether it need not be opened. It is then taken to be unchanged if its
// directory entry agrees with the manifest; every read from it is still verified.
using PartTrust = std::function<bool(const PartInfo& known)>;

// A file that `known`, which may be null, names counts as a part even if its header is unreadable;
// its header is then left empty.
Survey SurveyParts(const Layout& layout, FilePool& files, const Manifest* known,
                   const PartTrust& trusts = nullptr);

enum class Likeness { kSame, kGrown, kCut, kOther };

Likeness Compare(const PartInfo& known, const PartInfo& found, const Layout& layout,
                 FilePool& files);
// The same for the part of that name, which is kOther if there is none.
Likeness Compare(const PartInfo& known, const Survey& survey, const Layout& layout,
                 FilePool& files);

// A hash of the last bytes that `file` had when it was `part.length` long.
uint64_t TailHash(const File& file, const PartInfo& part);

// Sets the header as a manifest keeps it.
void SetHeader(PartInfo& part, Header header);

// Null if no published part has that name.
const PartInfo* FindPart(const std::vector<PartInfo>& parts, std::string_view name);

}  // namespace seqfs
