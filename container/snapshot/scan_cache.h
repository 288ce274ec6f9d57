#pragma once

#include <memory>
#include <optional>
#include <string>

#include "container/snapshot/snapshot.h"

namespace seqfs {

// Keeps the catalogs that scans produce, so that the next mount need not scan. Private to the user,
// bounded, and safe to delete. It never fails: what it cannot keep is scanned again.
class ScanCache {
 public:
  // `folder` is as in OpenOptions. `salt` stands for whatever the scan depends on besides the
  // parts.
  ScanCache(const std::optional<std::string>& folder, ContainerFiles files, uint64_t salt);

  // Null if there is none. The caller checks whether it still fits the parts.
  [[nodiscard]] std::shared_ptr<Snapshot> Load() const;
  void Save(const Snapshot& snapshot) const;

 private:
  void Evict() const;

  std::shared_ptr<Storage> storage_ = LocalStorage();
  ContainerFiles files_;
  std::string folder_;
  std::string entry_;
};

// After a commit that has removed something: drops this user's scans of the container, and those
// made under any other path that hold a part which it has retired. It never fails.
void ForgetScans(const std::optional<std::string>& folder, const Layout& layout,
                 const Lineage& lineage);

}  // namespace seqfs
