#pragma once

#include <string>
#include <vector>

#include "container/extract.h"
#include "container/extract/folder_writer.h"

namespace seqfs {

// Copies what is at and below `paths` to the destination. The paths are normal, and none is below
// another; they stand in for those of `options`.
ExtractResult Export(Container& container, const std::vector<std::string>& paths,
                     const FolderWriter::Destination& destination, const ExtractOptions& options);

}  // namespace seqfs
