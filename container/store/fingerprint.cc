#include "container/store/fingerprint.h"

#include <algorithm>

#include "container/base/error.h"
#include "container/base/path.h"
#include "container/parts/layout.h"
#include "container/storage/archive.h"

namespace seqfs {
namespace {

constexpr uint64_t kEndSize = 4 * kKiB;

Fingerprint OfFile(Storage& storage, const std::string& path) {
  const auto file = storage.Open(path);
  return Fingerprint::Of(*file, {0, file->Size()});
}

}  // namespace

Fingerprint Fingerprint::Of(const File& file, Span range) {
  const uint64_t size = std::min(kEndSize, range.size);
  return {range.size,
          Hash(file.Read({range.offset, size}), Hash(file.Read({range.end() - size, size})))};
}

std::optional<Fingerprint> Fingerprint::At(Storage& storage, const std::string& path) {
  try {
    const auto found = storage.Stat(path);
    if (!found) return std::nullopt;
    if (!found->IsDirectory()) return OfFile(storage, path);
    Fingerprint all;
    for (const DirectoryEntry& entry : storage.List(path)) {
      if (IsHiddenName(entry.name)) continue;
      const Fingerprint one = entry.attributes.IsRegular()
                                  ? OfFile(storage, JoinPath(path, entry.name))
                                  : Fingerprint();
      all = {all.length + one.length, Hash(Pack(entry.name, one), all.hash)};
    }
    return all;
  } catch (const Error& error) {
    if (error.code() != ENOENT) throw;
    return std::nullopt;  // A writer has just moved it.
  }
}

bool Fingerprint::IsIn(const File& file, uint64_t offset) const {
  const uint64_t size = file.Size();
  return offset <= size && length <= size - offset && Of(file, {offset, length}) == *this;
}

}  // namespace seqfs
