#pragma once

// Keeping the hidden folder in order. Only the writer may, and only while no intent is in force.

#include <string>
#include <vector>

#include "container/parts/layout.h"

namespace seqfs {

// What a commit removes is first renamed to a name like this in the hidden folder. NFS cannot
// remove a folder while a file in it is open, and the commit must not wait for that.
constexpr std::string_view kRetiredPrefix = "retired-";

// The names of the tables, staged parts and drafts there that none of `manifests` needs.
std::vector<std::string> UnneededNames(const Layout& layout,
                                       const std::vector<const Manifest*>& manifests);

// Removes those, and what commits have retired.
void Sweep(const Layout& layout, const std::vector<const Manifest*>& manifests);

// Removes the `.crc` files that Hadoop gives the files there when it copies them. They would go
// stale, and fail its next copy.
void DropHiddenSidecars(const Layout& layout);

// The hidden folder of a SequenceFile lies beside the file, so a chmod of that does not reach it.
// Whether it lets somebody in whom the file keeps out.
bool IsHiddenFolderTooOpen(const Layout& layout);
void TightenHiddenFolder(const Layout& layout);

}  // namespace seqfs
