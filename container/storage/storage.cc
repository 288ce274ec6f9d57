#include "container/storage/storage.h"

#include <algorithm>

#include "container/base/bytes.h"
#include "container/base/fail.h"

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

std::unique_ptr<WriterLock> Storage::TryLock(const std::string& path) { RefuseChange(path); }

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

void CopyFile(const File& from, WritableFile& to, uint64_t offset) {
  const uint64_t size = from.Size();
  for (uint64_t done = 0; done < size; done += kMiB) {
    to.WriteAt(offset + done, from.Read({done, std::min(kMiB, size - done)}));
  }
}

}  // namespace seqfs
