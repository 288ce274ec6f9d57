// Packing a tar, zip or HAR archive, as a stream.

#include <unistd.h>

#include "container/base/fail.h"
#include "container/pack/libarchive.h"
#include "container/pack/sources.h"
#include "container/walk.h"

namespace seqfs {
namespace {

class ArchiveSource {
 public:
  ArchiveSource(Importer& importer, int file, const std::string& source, ArchiveKind kind,
                const SourceOptions& options)
      : importer_(importer), file_(file), source_(source), kind_(kind), options_(options) {}

  void Run() {
    // A pipe cannot be read twice.
    if (const off_t start = options_.verifies_first ? lseek(file_, 0, SEEK_CUR) : -1; start >= 0) {
      Reading([&] {
        for (const auto reader = Open(); reader->Next();) importer_.task().FailIfCancelled();
      });
      if (lseek(file_, start, SEEK_SET) != start) throw SourceError(source_);
    }
    reader_ = Reading([&] { return Open(); });
    while (const auto member = Reading([&] { return reader_->Next(); })) {
      has_begun_ = true;
      importer_.Attempt([&] { Store(*member); });
      NoteProgress();
    }
  }

 private:
  [[nodiscard]] std::unique_ptr<ArchiveReader> Open() const {
    const TaskOptions& task = importer_.task();
    if (kind_ == ArchiveKind::kHar) return OpenHar(source_, task);
    return kind_ == ArchiveKind::kZip ? OpenZip(file_, options_.zip_encoding, task)
                                      : OpenTar(file_, task);
  }

  // Runs a step of the reader, whose failure is that of the whole source.
  template <class Step>
  auto Reading(Step step) const -> decltype(step()) {
    try {
      return step();
    } catch (const Error& error) {
      importer_.task().FailIfCancelled();
      if (has_begun_) throw SpoiledBatchError({error.code(), source_, error.what()});
      throw SourceError(error.code(), source_, error.what());
    }
  }

  [[nodiscard]] std::string PathOf(const std::string& name) const {
    std::string path = NormalPath(name);
    if (('/' + path + '/').find("/../") != std::string::npos) {
      throw SourceError(EINVAL, fmt::format("{}: {}", source_, name), "its path has '..' in it");
    }
    return path;
  }

  void Store(const Member& member) {
    const std::string path = PathOf(member.name);
    const Attributes& attributes = member.attributes;
    if (member.same_file) {
      importer_.AddHardLink(path, PathOf(*member.same_file));
    } else if (attributes.IsDirectory()) {
      importer_.AddDirectory(path, attributes);
    } else if (attributes.IsRegular()) {
      importer_.AddFile(path, attributes, [&] {
        NoteProgress();
        return Reading([&] { return reader_->Read(); });
      });
    } else if (attributes.IsSymlink() && member.target.empty()) {
      throw SourceError(EINVAL, fmt::format("{}: {}", source_, path), "a link without a target");
    } else if (!IsSpecial(attributes.mode)) {
      throw SourceError(EINVAL, fmt::format("{}: {}", source_, path), "an unknown type of file");
    } else {
      importer_.AddSpecial(path, attributes, member.target);
    }
  }

  static bool IsSpecial(uint32_t mode) {
    return S_ISLNK(mode) || S_ISFIFO(mode) || S_ISSOCK(mode) || S_ISCHR(mode) || S_ISBLK(mode);
  }

  void NoteProgress() {
    const uint64_t position = std::max(position_, reader_->position());
    importer_.progress().Advance(position - std::exchange(position_, position));
  }

  Importer& importer_;
  const int file_;
  const std::string& source_;
  const ArchiveKind kind_;
  const SourceOptions& options_;
  std::unique_ptr<ArchiveReader> reader_;
  bool has_begun_ = false;  // A member has gone to the importer.
  uint64_t position_ = 0;
};

}  // namespace

void ImportArchive(Importer& importer, int file, const std::string& source, ArchiveKind kind,
                   const SourceOptions& options) {
  const ScopedCLocale locale;
  ArchiveSource(importer, file, source, kind, options).Run();
}

}  // namespace seqfs
