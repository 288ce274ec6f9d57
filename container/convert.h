#pragma once

#include <string>

#include "container/options.h"

namespace seqfs {

// Copies a container to a new one, whose shape follows from its name, and which appears whole or
// not at all. Keys, values, names and attributes stay as they are, and so do the settings that
// `options` leaves open. Records are sorted by key if the order of the key class is known.
// Subfolders stay subfolders, each a container of its own.
//
// Refuses a source that is damaged or has uncommitted changes. Returns false if the source has a
// torn tail, which is left out.
bool Convert(const std::string& source, const std::string& destination, CreateOptions options,
             const TaskOptions& task = {});

}  // namespace seqfs
