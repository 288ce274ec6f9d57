#pragma once

#include <memory>
#include <string>

#include "container/options.h"
#include "container/parts/layout.h"

namespace seqfs {

// Makes an empty container at `path`, unless one is there. An empty file or folder is taken over.
// `model` gives the classes and metadata; without it they are Text and BytesWritable.
void CreateIfMissing(const std::shared_ptr<Storage>& storage, const std::string& path,
                     const CreateOptions& options, const Header* model = nullptr);

// These take the user's choices for a new container, and throw if they are impossible.
void SetCompression(Header& model, const CreateOptions& options, Compression usual);
uint64_t PartSizeOf(const CreateOptions& options);

// A hidden folder can outlast its container, which may only have been renamed. These two are for
// whoever puts a new one in its place; the second needs the lock.
void RefuseEarlierJournal(const Layout& layout);
void SetEarlierHiddenFilesAside(const Layout& layout);

}  // namespace seqfs
