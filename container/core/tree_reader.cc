#include "container/core/tree_reader.h"

#include "container/open/recovery.h"
#include "container/open/scan.h"
#include "container/parts/sorted_part.h"

namespace seqfs {

std::shared_ptr<const FrozenTree> TreeReader::base() {
  return Read([](Tree& tree) { return tree.base(); });
}

void TreeReader::ReplaceBase(std::shared_ptr<const FrozenTree> base) {
  auto lock = LockTree();
  const auto old = tree_->ReplaceBase(std::move(base));
  lock.unlock();
}

bool TreeReader::has_own_names() {
  return has_own_names_ || snapshot()->source() == Snapshot::Source::kOwnCatalog;
}

void TreeReader::Rebuild(const Error& cause) {
  has_own_names_ = has_own_names();
  if (has_own_names_) condition_.AddFault(DescribeRebuild(cause));
  const auto rebuilt = Rescan(*snapshot(), options_, has_own_names_);
  if (!has_own_names_) condition_.NoteGaps(*rebuilt);
  ReplaceBase(base()->Over(rebuilt));
  ++rebuilds_;
}

void TreeReader::RequireCatalog() {
  if (snapshot()->source() != Snapshot::Source::kIndex) return;
  Rebuild(NeedsScanError("all names are needed"));
}

void TreeReader::VerifyNames() {
  RequireCatalog();
  try {
    snapshot()->catalog().Verify();
  } catch (const TableDamageError& error) {
    Rebuild(error);
  }
}

}  // namespace seqfs
