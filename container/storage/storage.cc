#include "container/storage/storage.h"

#include <unistd.h>

#include <algorithm>

#include "container/base/bytes.h"
#include "container/base/fail.h"
#include "container/base/path.h"

namespace seqfs {
namespace {

[[noreturn]] void RefuseChange(const std::string& path) {
  Fail(EROFS, "{}: this storage is read-only; write to a local copy", path);
}

}  // namespace

void File::ReadExactly(uint64_t offset, std::span<char> out) const {
  if (ReadAt(offset, out) != out.size()) {
    FailDamaged("the file ends before offset {}", offset + out.size());
  }
}

std::string File::Read(Span span) const {
  std::string bytes(span.size, '\0');
  ReadExactly(span.offset, bytes);
  return bytes;
}

std::string File::Head(size_t size) const {
  std::string bytes(size, '\0');
  bytes.resize(ReadAt(0, bytes));
  return bytes;
}

Ownership Ownership::PrivateIn(const Attributes& folder) {
  const uint32_t passes_group = folder.mode & S_ISGID;
  return {S_IRWXU | passes_group, geteuid(), passes_group != 0 ? folder.gid : getegid()};
}

std::unique_ptr<WriterLock> Storage::TryLock(const std::string& path, const Ownership& /*owner*/,
                                             std::string_view /*note*/) {
  RefuseChange(path);
}

std::shared_ptr<WritableFile> Storage::OpenForWriting(const std::string& path) {
  RefuseChange(path);
}

std::shared_ptr<WritableFile> Storage::Create(const std::string& path, const Ownership& /*owner*/) {
  RefuseChange(path);
}

void Storage::MakeDirectory(const std::string& path, const Ownership& /*owner*/) {
  RefuseChange(path);
}

void Storage::Rename(const std::string& from, const std::string& /*to*/) { RefuseChange(from); }
void Storage::Remove(const std::string& path) { RefuseChange(path); }
void Storage::SyncDirectory(const std::string& path) { RefuseChange(path); }

size_t Excerpt::ReadAt(uint64_t offset, std::span<char> out) const {
  const uint64_t left = range_.size - std::min(offset, range_.size);
  return file_.ReadAt(range_.offset + offset, out.first(std::min<uint64_t>(out.size(), left)));
}

void MakeFolders(Storage& storage, const std::string& path, const Ownership& owner) {
  if (path.empty() || storage.Stat(path)) return;
  MakeFolders(storage, std::string(DirectoryOf(path)), owner);
  storage.MakeDirectory(path, owner);
}

void CopyFile(const File& from, WritableFile& to, uint64_t offset, bool is_durable) {
  const uint64_t size = from.Size();
  for (uint64_t done = 0; done < size; done += kMiB) {
    const std::string piece = from.Read({done, std::min(kMiB, size - done)});
    to.WriteAt(offset + done, piece);
    // While ext4 flushes much at once, even a read can wait, for the update of an access time.
    if (is_durable) to.StartSync({offset + done, piece.size()});
  }
}

}  // namespace seqfs
