#include "container/check/other_journal.h"

#include "container/base/fail.h"
#include "container/core/core.h"
#include "container/tree/replay.h"

namespace seqfs {
namespace {

class JournalRescuer {
 public:
  JournalRescuer(Container& container, const Reporter& report)
      : container_(container),
        report_(report),
        files_(Core::Of(container).reader().snapshot()->files()) {
    files_.pool = std::make_shared<FilePool>(files_.layout.storage);
    while (FindPath(container_, top_)) top_ += '_';
  }

  void Run() {
    try {
      Rescue(true);
    } catch (const TableDamageError&) {
      // A copy has overwritten its tables. The files that the journal itself creates are still
      // whole.
      report_(
          "the catalog of the other journal is gone, so some of its files may be only in what is "
          "kept");
      Rescue(false);
    }
  }

 private:
  void Rescue(bool has_catalog) {
    JournalChain journal(files_.layout);
    Manifest base = journal.manifest();
    if (!has_catalog) base.tables.clear();
    Tree tree(StoredSnapshot(files_, std::move(base)));
    tree.snapshot().catalog().Verify();
    Replay(journal, tree);
    std::vector<std::pair<NodeId, std::string>> directories{{kRootNode, {}}};
    while (!directories.empty()) {
      const auto [directory, directory_path] = std::move(directories.back());
      directories.pop_back();
      const Inode::Children& changed = tree.Touch(directory).children;
      std::vector<std::pair<NodeId, std::string>> files;
      tree.List(directory, {}, [&, &above = directory_path](const Listed& listed) {
        const Attributes& attributes = listed.attributes;
        const bool is_new =
            changed.contains(listed.name) ||
            (listed.place.first != 0 && tree.snapshot().InfoOf(listed.place.first).is_staged);
        if (attributes.IsDirectory() ||
            (is_new && (attributes.IsRegular() || attributes.IsSymlink()))) {
          (attributes.IsDirectory() ? directories : files)
              .emplace_back(listed.hold(), JoinPath(above, listed.name));
        }
        return true;
      });
      for (const auto& [id, file_path] : files) RescueFile(tree, id, file_path);
    }
  }

  void RescueFile(Tree& tree, NodeId id, const std::string& path) {
    const Entry entry = tree.Describe(id);
    try {
      if (IsInContainer(tree, id, entry, path)) return;
      Copy(tree, id, entry, JoinPath(top_, path));
      report_(fmt::format("saved {} of the other journal as {}", path, JoinPath(top_, path)));
    } catch (const Error& error) {
      if (error.code() != EIO && error.code() != EINVAL) throw;
      report_(fmt::format("cannot save {} of the other journal: {}", path, error.what()));
    }
  }

  bool IsInContainer(Tree& tree, NodeId id, const Entry& entry, const std::string& path) {
    const auto own = FindPath(container_, path);
    const uint64_t size = entry.attributes.size;
    if (!own || own->attributes().size != size ||
        (own->attributes().mode & S_IFMT) != (entry.attributes.mode & S_IFMT)) {
      return false;
    }
    if (entry.attributes.IsSymlink()) return container_.ReadLink(own->id()) == entry.target;
    std::string ours;
    for (uint64_t done = 0; done < size; done += piece_.size()) {
      ReadPiece(tree, id, done, size);
      ours.resize(piece_.size());
      try {
        container_.Read(own->id(), done, ours);
      } catch (const DamageError&) {
        return false;
      }
      if (ours != piece_) return false;
    }
    return true;
  }

  void ReadPiece(Tree& tree, NodeId id, uint64_t offset, uint64_t size) {
    piece_.resize(std::min(kLargeValue, size - offset));
    tree.Read(id, offset, piece_);
  }

  void Copy(Tree& tree, NodeId id, const Entry& entry, const std::string& path) {
    const Attributes& attributes = entry.attributes;
    const HeldNode directory = MakeDirectories(DirectoryOf(path));
    const HeldNode file(container_, container_.Create(directory.id(), NameOf(path),
                                                      {attributes.mode, attributes.uid,
                                                       attributes.gid, 0, entry.target}));
    try {
      for (uint64_t done = 0; attributes.IsRegular() && done < attributes.size;
           done += piece_.size()) {
        ReadPiece(tree, id, done, attributes.size);
        container_.Write(file.id(), done, piece_);
      }
    } catch (const Error&) {
      container_.Unlink(directory.id(), NameOf(path));
      throw;
    }
    container_.SetAttributes(file.id(), {.mtime = attributes.mtime});
  }

  HeldNode MakeDirectories(std::string_view path) {
    if (auto found = FindPath(container_, path)) return std::move(*found);
    const HeldNode parent = MakeDirectories(DirectoryOf(path));
    const Attributes& like = parent.attributes();
    return {container_,
            container_.Create(parent.id(), NameOf(path), {S_IFDIR | S_IRWXU, like.uid, like.gid})};
  }

  Container& container_;
  const Reporter& report_;
  ContainerFiles files_;
  std::string top_ = "recovered";
  std::string piece_;
};

}  // namespace

void SaveFilesOfOtherJournal(Container& container, const Reporter& report) {
  JournalRescuer(container, report).Run();
}

}  // namespace seqfs
