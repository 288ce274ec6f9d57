#pragma once

// What the header metadata of a part that seqfs writes says about where the part belongs. It is all
// that a copy without the hidden folder has to go by. See docs/format.md.

#include <string_view>

#include "container/format/header.h"

namespace seqfs {

// 0 stands for a label that is not there.
struct PartLabels {
  static PartLabels Of(const Header& header);

  uint64_t container = 0;
  // In a folder: the sum of the identities of the labelled parts, this one included, that the
  // folder was to have when this one was written. In each commit, it is right in some part.
  uint64_t folder_digest = 0;
};

// Replaces the header's labels, and keeps its size true.
void SetLabels(Header& header, PartLabels labels);

// Whether seqfs gives such a name to a part of a folder.
bool IsOwnPartName(std::string_view name);
std::string OwnPartName(uint64_t number);

}  // namespace seqfs
