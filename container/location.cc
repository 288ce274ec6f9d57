#include "container/location.h"

#include "container/base/path.h"
#include "container/parts/layout.h"
#include "container/storage/storage.h"

namespace seqfs {

std::string ResolveLocalPath(const std::string& path) { return LocalStorage()->Resolve(path); }

std::optional<Attributes> StatLocalPath(const std::string& path) {
  return LocalStorage()->Stat(path);
}

bool HasHiddenFolder(const std::string& folder) {
  return StatLocalPath(JoinPath(folder, kHiddenFolderName)).has_value();
}

}  // namespace seqfs
