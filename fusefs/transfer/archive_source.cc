// Packing a tar or zip archive, as a stream.

#include <absl/cleanup/cleanup.h>
#include <archive.h>
#include <archive_entry.h>

#include <clocale>
#include <memory>

#include "container/base/fail.h"
#include "container/walk.h"
#include "fusefs/terminal/interruption.h"
#include "fusefs/transfer/content.h"
#include "fusefs/transfer/sources.h"

namespace seqfs {
namespace {

class ArchiveSource {
 public:
  ArchiveSource(Importer& importer, int file, const std::string& source, ArchiveKind kind)
      : importer_(importer), file_(file), source_(source), kind_(kind) {}

  void Run() {
    Open();
    archive_entry* entry = nullptr;
    // A warning is about a name in another charset, which then keeps its bytes.
    for (int result = 0; (result = archive_read_next_header(reader(), &entry)) != ARCHIVE_EOF;) {
      if (result != ARCHIVE_OK && result != ARCHIVE_WARN) FailReading(source_);
      importer_.Attempt([&] { Store(entry); });
      if (is_broken_) return;
    }
  }

 private:
  [[nodiscard]] archive* reader() const { return reader_.get(); }

  void Open() {
    if (kind_ == ArchiveKind::kZip) {
      archive_read_support_format_zip(reader());
      if (archive_read_open_fd(reader(), file_, input_.size()) != ARCHIVE_OK) FailReading(source_);
      return;
    }
    archive_read_support_format_tar(reader());
    for (const auto support : {archive_read_support_filter_gzip, archive_read_support_filter_bzip2,
                               archive_read_support_filter_xz, archive_read_support_filter_zstd,
                               archive_read_support_filter_lz4}) {
      support(reader());
    }
    if (archive_read_open(reader(), this, nullptr, ReadInput, nullptr) != ARCHIVE_OK) {
      FailReading(source_);
    }
  }

  // libarchive's own would go on waiting for a pipe after a signal.
  static la_ssize_t ReadInput(archive* reader, void* context, const void** bytes) {
    auto& self = *static_cast<ArchiveSource*>(context);
    *bytes = self.input_.data();
    const ssize_t count =
        AwaitInput(self.file_) ? read(self.file_, self.input_.data(), self.input_.size()) : -1;
    if (count < 0) archive_set_error(reader, errno, "%s", std::strerror(errno));
    return count;
  }

  [[noreturn]] void FailReading(std::string_view what) const {
    FailIfInterrupted();
    const char* reason = archive_error_string(reader());
    throw SourceError(EIO, what, reason != nullptr ? reason : "the archive is damaged");
  }

  [[nodiscard]] std::string PathOf(const char* name) const {
    if (name == nullptr) throw SourceError(EILSEQ, source_, "a member's name cannot be decoded");
    std::string path = NormalPath(name);
    if (('/' + path + '/').find("/../") != std::string::npos) {
      throw SourceError(EINVAL, fmt::format("{}: {}", source_, name), "its path has '..' in it");
    }
    return path;
  }

  [[nodiscard]] Attributes AttributesOfEntry(archive_entry* entry) const {
    Attributes attributes = AttributesOf(*archive_entry_stat(entry));
    if (archive_entry_atime_is_set(entry) == 0) attributes.atime = attributes.mtime;
    if (kind_ == ArchiveKind::kZip && attributes.uid == 0) {  // Most name no owner.
      attributes.uid = geteuid();
      attributes.gid = getegid();
    }
    return attributes;
  }

  void Store(archive_entry* entry) {
    const std::string path = PathOf(archive_entry_pathname(entry));
    const Attributes attributes = AttributesOfEntry(entry);
    if (const char* existing = archive_entry_hardlink(entry)) {
      importer_.AddHardLink(path, PathOf(existing));
    } else if (attributes.IsDirectory()) {
      importer_.AddDirectory(path, attributes);
    } else if (attributes.IsRegular()) {
      importer_.AddFile(path, attributes, [&] { return NextPiece(path); });
    } else {
      const char* target = archive_entry_symlink(entry);
      if (attributes.IsSymlink() && (target == nullptr || *target == '\0')) {
        throw SourceError(EINVAL, fmt::format("{}: {}", source_, path), "a link without a target");
      }
      importer_.AddSpecial(path, attributes, attributes.IsSymlink() ? target : "");
    }
  }

  std::string_view NextPiece(const std::string& path) {
    const la_ssize_t count = archive_read_data(reader(), piece_.data(), piece_.size());
    is_broken_ = count == ARCHIVE_FATAL;
    if (count < 0) FailReading(fmt::format("{}: {}", source_, path));
    const la_int64_t consumed = archive_filter_bytes(reader(), -1);  // A zip also seeks back.
    importer_.progress().Advance(std::max<la_int64_t>(consumed - consumed_, 0));
    consumed_ = consumed;
    return {piece_.data(), static_cast<size_t>(count)};
  }

  Importer& importer_;
  const int file_;
  const std::string& source_;
  const ArchiveKind kind_;
  std::string input_ = std::string(256 * kKiB, '\0');
  std::string piece_ = std::string(kPieceSize, '\0');
  la_int64_t consumed_ = 0;
  bool is_broken_ = false;
  const std::unique_ptr<archive, int (*)(archive*)> reader_{archive_read_new(), archive_read_free};
};

}  // namespace

void ImportArchive(Importer& importer, int file, const std::string& source, ArchiveKind kind) {
  // libarchive converts names to the locale's charset. A tar's names keep their bytes in "C", where
  // it drops those of a zip that are not ASCII.
  if (kind == ArchiveKind::kZip) std::setlocale(LC_CTYPE, "C.UTF-8");
  const absl::Cleanup restore = [] { std::setlocale(LC_CTYPE, "C"); };
  ArchiveSource(importer, file, source, kind).Run();
}

}  // namespace seqfs
