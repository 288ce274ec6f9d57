#pragma once

// Which parts a container has on disk, and how they compare with those that a manifest names.

#include <string>
#include <vector>

#include "container/parts/file_pool.h"
#include "container/parts/layout.h"

namespace seqfs {

struct Survey {
  // Name, kind, header, length and time of each part, in order of name.
  std::vector<PartInfo> parts;
  Header model;                      // The first part's, with its metadata.
  uint32_t mode = ALLPERMS;          // The permissions that all parts grant.
  std::vector<std::string> strays;   // Why each file that is no part was skipped.
  std::vector<std::string> damaged;  // The same for SequenceFiles whose header is unreadable.
  std::vector<std::string> damaged_paths;
};

// A file that `known` names counts as a part even if its header is unreadable; its header is then
// left empty.
//
// With `trusts_names`, a MapFile that seqfs has named is taken to be the known one without a look
// inside: such names are never used again, and every read from it is verified.
Survey SurveyParts(const Layout& layout, FilePool& files, const std::vector<PartInfo>& known,
                   bool trusts_names = false);

enum class Likeness { kSame, kGrown, kCut, kOther };

Likeness Compare(const PartInfo& known, const PartInfo& found, const Layout& layout,
                 FilePool& files);

// A hash of the last bytes that `file` had when it was `part.length` long.
uint64_t TailHash(const File& file, const PartInfo& part);

// Sets the header as a manifest keeps it.
void SetHeader(PartInfo& part, Header header);

// Null if no published part has that name.
const PartInfo* FindPart(const std::vector<PartInfo>& parts, std::string_view name);

}  // namespace seqfs
