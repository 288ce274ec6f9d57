#include "container/pack/sources.h"

#include <absl/strings/ascii.h>
#include <fcntl.h>

#include <optional>

#include "container/base/bytes.h"
#include "container/base/path.h"
#include "container/content.h"
#include "container/location.h"
#include "container/parts/layout.h"

namespace seqfs {
namespace {

// By name, since a .docx or a .jar is a zip that nobody wants unpacked.
std::optional<ArchiveKind> ArchiveKindOf(const std::string& path) {
  const std::string name = absl::AsciiStrToLower(path);
  if (name.ends_with(".zip")) return ArchiveKind::kZip;
  for (const char* ending : {".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tbz", ".tar.xz",
                             ".txz", ".tar.zst", ".tzst", ".tar.lz4"}) {
    if (name.ends_with(ending)) return ArchiveKind::kTar;
  }
  return std::nullopt;
}

bool IsHar(const Descriptor& folder) {
  return faccessat(folder.get(), std::string(kHarIndexName).c_str(), F_OK, 0) == 0 &&
         faccessat(folder.get(), std::string(kHarMasterIndexName).c_str(), F_OK, 0) == 0;
}

}  // namespace

void ImportFile(Importer& importer, int file, const std::string& source, const std::string& path) {
  struct stat status{};
  if (fstat(file, &status) != 0) throw SourceError(source);
  if (!S_ISREG(status.st_mode)) throw SourceError(EINVAL, source, "not a regular file");
  // The size is only a hint: files in /proc claim to be empty.
  std::string buffer(std::clamp<uint64_t>(status.st_size, 4 * kKiB, kPieceSize), '\0');
  importer.AddFile(path, AttributesOf(status), [&] {
    const ssize_t count = TEMP_FAILURE_RETRY(read(file, buffer.data(), buffer.size()));
    if (count < 0) throw SourceError(source);
    importer.progress().Advance(count);
    return std::string_view(buffer.data(), count);
  });
}

bool IsReadOnce(const std::string& source) {
  struct stat status{};
  return source == "-" || (stat(source.c_str(), &status) == 0 && S_ISFIFO(status.st_mode));
}

void ImportSource(Importer& importer, const std::string& source, const SourceOptions& options) {
  if (source == "-") {
    if (isatty(STDIN_FILENO) != 0) throw SourceError(EINVAL, "-", "pipe a tar into it");
    return ImportArchive(importer, STDIN_FILENO, "standard input", ArchiveKind::kTar, options);
  }
  if (IsUrl(source)) {
    throw SourceError(EINVAL, WithoutSecrets(source), "a URL; 'seqfs convert' copies a container");
  }
  // Opening a FIFO would wait for its writer, where a cancellation could not end the wait.
  const int wait_flag = IsReadOnce(source) ? O_NONBLOCK : 0;
  Descriptor file(open(source.c_str(), O_RDONLY | O_NOCTTY | O_CLOEXEC | wait_flag));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) {
    importer.task().FailIfCancelled();
    throw SourceError(source);
  }
  const auto kind = ArchiveKindOf(source);
  if (S_ISFIFO(status.st_mode)) {
    return ImportArchive(importer, file.get(), source, ArchiveKind::kTar, options);
  }
  const std::string resolved = LocalStorage()->Resolve(source) + '/';
  for (const std::string& path : options.own) {
    if (resolved.starts_with(path + '/')) {
      throw SourceError(EINVAL, source, "it is part of the container itself");
    }
  }
  if (S_ISDIR(status.st_mode) && !options.keeps_archives && IsHar(file)) {
    return ImportArchive(importer, file.get(), source, ArchiveKind::kHar, options);
  }
  if (S_ISDIR(status.st_mode)) return ImportFolder(importer, std::move(file), source, options.own);
  if (kind && !options.keeps_archives)
    return ImportArchive(importer, file.get(), source, *kind, options);
  ImportFile(importer, file.get(), source, std::string(NameOf(source)));
}

}  // namespace seqfs
