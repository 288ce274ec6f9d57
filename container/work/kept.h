#pragma once

// The folder `kept` in the hidden folder, for all that is in the way but not proved to be
// superseded. seqfs never reads or removes what is there.

#include <string>
#include <vector>

#include "container/parts/layout.h"

namespace seqfs {

// A path there that is not taken, for something called `name`. Makes the folder if need be.
std::string FreeKeptPath(const Layout& layout, std::string_view name);
// The name that the container's file at `path` is kept under.
std::string KeptNameOf(const Layout& layout, const std::string& path);

// Saves a copy of the file at `path`, from offset `from` on. Returns where.
std::string KeepOriginal(const Layout& layout, const std::string& path, uint64_t from);

// Moves the hidden folder's files of these names, in this order, into one new folder there.
// Returns that folder.
std::string SetAside(const Layout& layout, const std::vector<std::string>& names);

// The bytes in all that is kept; empty if nothing is.
std::optional<uint64_t> KeptSize(const Layout& layout);

}  // namespace seqfs
