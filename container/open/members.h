#pragma once

// A folder can hold whole containers, such as a table's partitions, each with a hidden folder of
// its own. These are its members.

#include "container/catalog/namer.h"
#include "container/snapshot/snapshot.h"

namespace seqfs {

// Joins their catalogs, so that the folder shows their links, directories and attributes.
class MemberJoiner {
 public:
  // `manifest` gives the settings of the result.
  MemberJoiner(ContainerFiles files, Manifest manifest);

  // `name` is the member's path in the folder, or empty for the folder's own catalog, which comes
  // first.
  void Add(const std::string& name, const Snapshot& member);
  // Changes whenever a member does.
  [[nodiscard]] uint64_t digest() const { return digest_; }
  // It describes only the members' parts.
  std::shared_ptr<Snapshot> Finish() &&;

 private:
  ContainerFiles files_;
  Manifest manifest_;
  Namer namer_;
  uint64_t digest_ = 0;
};

}  // namespace seqfs
