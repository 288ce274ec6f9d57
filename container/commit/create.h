#pragma once

#include <memory>
#include <string>

#include "container/options.h"
#include "container/storage/storage.h"

namespace seqfs {

// Makes an empty container at `path`, unless one is there. An empty file or folder is taken over.
// `model` gives the classes and metadata; without it they are Text and BytesWritable.
struct Header;
void CreateIfMissing(const std::shared_ptr<Storage>& storage, const std::string& path,
                     const CreateOptions& options, const Header* model = nullptr);

}  // namespace seqfs
