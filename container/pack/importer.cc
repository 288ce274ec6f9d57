#include "container/pack/importer.h"

#include <unistd.h>

#include "container/base/fail.h"
#include "container/base/path.h"
#include "container/core/core.h"
#include "container/storage/archive.h"

namespace seqfs {
namespace {

// Runs `action`. If the container refuses that name, rather than fails, it is a SourceError.
auto NamingRefusal(std::string_view path, auto action) {
  try {
    return action();
  } catch (const Error& error) {
    for (const int code : {EINVAL, ENAMETOOLONG, EPERM, EMLINK}) {
      if (error.code() == code) throw SourceError(code, path, error.what());
    }
    throw;
  }
}

void CheckFileSize(std::string_view path, uint64_t size) {
  if (size <= kMaxFileSize) return;
  throw SourceError(EFBIG, path, fmt::format("a file has at most {} bytes", kMaxFileSize));
}

}  // namespace

SourceError::SourceError(int code, std::string_view path, std::string_view reason)
    : Error(code, fmt::format("{}: cannot pack: {}", path, reason)) {}

SourceError::SourceError(std::string_view path, int code)
    : SourceError(code, path, std::generic_category().message(code)) {}

Importer::Importer(Container& container, FailureCounter& failures, PackProgress& progress)
    : container_(container),
      failures_(failures),
      progress_(progress),
      trail_(FindPath(container, {}).value(), [this](const HeldNode& parent, auto path) {
        return NamingRefusal(path, [&] { return EnterOrMake(parent, path); });
      }) {
  container.List(kRootNode, {}, [&](const Listed&) { return adopts_root_ = false; });
}

void Importer::StartSource() {
  earlier_sources_end_ = created_end_;
  if (std::exchange(has_streamed_, false)) container_.Fold();
}

void Importer::Attempt(absl::FunctionRef<void()> action) {
  try {
    action();
  } catch (const SourceError& error) {
    failures_.Add(error);
  }
}

HeldNode Importer::EnterOrMake(const HeldNode& parent, std::string_view path) {
  const auto found = container_.Lookup(parent.id(), NameOf(path));
  HeldNode directory(container_, found ? *found
                                       : container_.Create(parent.id(), NameOf(path),
                                                           {S_IFDIR | 0755, geteuid(), getegid()}));
  if (!directory.attributes().IsDirectory()) {
    throw SourceError(ENOTDIR, path, "the container has a file of that name");
  }
  return directory;
}

Importer::Placed Importer::Place(const std::string& path,
                                 absl::FunctionRef<Node(NodeId, std::string_view)> make) {
  const NodeId directory = trail_.Open(DirectoryOf(path)).id();
  const std::string_view name = NameOf(path);
  return NamingRefusal(path, [&]() -> Placed {
    try {
      return {make(directory, name)};
    } catch (const Error& error) {
      if (error.code() != EEXIST) throw;
    }
    const Attributes old = HeldNode(container_, *container_.Lookup(directory, name)).attributes();
    if (old.IsDirectory()) {
      throw SourceError(EISDIR, path, "the container has a directory of that name");
    }
    if (old.inode >= created_start_ && old.inode < earlier_sources_end_) {
      throw SourceError(EEXIST, path,
                        "an earlier source has that path too; a folder stands for its contents, so "
                        "pack their parent");
    }
    container_.Unlink(directory, name);
    return {make(directory, name), true};
  });
}

Importer::Placed Importer::Create(const std::string& path, const Attributes& attributes,
                                  std::string_view target) {
  return Place(path, [&](NodeId directory, std::string_view name) {
    const Node node = container_.Create(
        directory, name,
        {attributes.mode, attributes.uid, attributes.gid, attributes.device, target});
    NoteCreated(node.attributes.inode);
    return node;
  });
}

void Importer::SetAttributes(NodeId id, const Attributes& attributes) {
  container_.SetAttributes(id, {.mode = attributes.mode,
                                .uid = attributes.uid,
                                .gid = attributes.gid,
                                .atime = attributes.atime,
                                .mtime = attributes.mtime});
}

void Importer::NoteCreated(uint64_t inode) {
  created_start_ = std::min(created_start_, inode);
  created_end_ = inode + 1;
}

void Importer::NoteAdded() {
  ++count_;
  progress_.Advance(0);
  if (container_.WantsFold()) container_.Fold();
}

void Importer::AddDirectory(const std::string& path, const Attributes& attributes) {
  if (path.empty() && !std::exchange(adopts_root_, false)) return;
  trail_.Open(path);
  directories_.Add(path, Pack(attributes));
  if (!path.empty()) NoteAdded();
}

void Importer::AddFile(const std::string& path, const Attributes& attributes,
                       NextPiece next_piece) {
  CheckFileSize(path, attributes.size);
  std::string_view piece = next_piece();  // Most failures show before anything is replaced.
  const Placed placed = Create(path, attributes, {});
  const HeldNode file(container_, placed.node);
  try {
    for (uint64_t size = 0; !piece.empty(); piece = next_piece()) {
      CheckFileSize(path, size + piece.size());
      container_.Write(file.id(), size, piece);
      size += piece.size();
    }
  } catch (const SourceError& error) {
    if (placed.has_replaced) {
      Fail(error.code(), "{}; nothing was packed, to keep the file that it replaces", error.what());
    }
    container_.Unlink(trail_.Open(DirectoryOf(path)).id(), NameOf(path));
    throw;
  }
  SetAttributes(file.id(), attributes);
  NoteAdded();
}

void Importer::AddWhole(const std::string& path, const Attributes& attributes,
                        std::string content) {
  const NodeId directory = trail_.Open(DirectoryOf(path)).id();
  const auto stream = [&] {
    return container_.session().Stream(directory, path, attributes, content);
  };
  const auto inode = attributes.links == 1 ? NamingRefusal(path, stream) : std::nullopt;
  if (!inode) {
    std::string_view rest = content;
    return AddFile(path, attributes, [&] { return std::exchange(rest, {}); });
  }
  has_streamed_ = true;
  NoteCreated(*inode);
  NoteAdded();
}

void Importer::AddSpecial(const std::string& path, const Attributes& attributes,
                          std::string_view target) {
  SetAttributes(HeldNode(container_, Create(path, attributes, target).node).id(), attributes);
  NoteAdded();
}

void Importer::AddHardLink(const std::string& path, const std::string& existing) {
  if (path == existing) return;
  const auto file = FindPath(container_, existing);
  if (!file) throw SourceError(ENOENT, path, "it is a link to " + existing + ", which is missing");
  const Placed placed = Place(path, [&](NodeId directory, std::string_view name) {
    return container_.Link(file->id(), directory, name);
  });
  container_.Release(placed.node.id);
  NoteAdded();
}

void Importer::Finish() {
  for (const auto rows = directories_.Finish(); rows->Next();) {
    SetAttributes(trail_.Open(rows->key()).id(), Unpack<Attributes>(rows->value()));
    if (container_.WantsFold()) container_.Fold();
  }
}

}  // namespace seqfs
