#include "container/tree/node_comparer.h"

namespace seqfs {
namespace {

// Null if the content is in a journal, in whole or in part.
const Record* StoredRecord(const FrozenTree::Found& file) {
  const bool is_stored = file.changed == nullptr && file.entry.record;
  return is_stored ? &*file.entry.record : nullptr;
}

bool HaveSameContent(const FrozenTree::Found& old, const FrozenTree::Found& now) {
  const Attributes& before = old.entry.attributes;
  const Attributes& after = now.entry.attributes;
  if (before.size != after.size || before.device != after.device) return false;
  if (!before.IsRegular() || before.size == 0) return old.entry.target == now.entry.target;
  const Record* old_record = StoredRecord(old);
  const Record* new_record = StoredRecord(now);
  if (old_record != nullptr && new_record != nullptr) {
    if (!old_record->checksums.empty() && !new_record->checksums.empty()) {
      return old_record->checksums == new_record->checksums;
    }
    // Another program's record is known only by its place, until a commit moves it.
    if (new_record->checksums.empty()) {
      const PartInfo& old_part = old.below->snapshot().InfoOf(old_record->part);
      const PartInfo& new_part = now.below->snapshot().InfoOf(new_record->part);
      return old_part.Identity() == new_part.Identity() && old_record->unit == new_record->unit &&
             old_record->index == new_record->index && old_record->key == new_record->key;
    }
  }
  // Every write through seqfs sets the change time.
  return before.inode == after.inode && before.ctime == after.ctime;
}

}  // namespace

NodeComparer::Verdict NodeComparer::Compare(const Tree::BaseNode& node) {
  constexpr int kMostFailedLookups = 16;
  const auto now = new_base_.Find(node.directory, node.name);
  if (!now) return Verdict::kStale;
  const Attributes& after = now->entry.attributes;
  if (node.is_directory || after.IsDirectory()) {
    return node.is_directory == after.IsDirectory() ? Verdict::kDirectory : Verdict::kStale;
  }
  std::optional<FrozenTree::Found> old;
  try {
    if (failed_lookups_ < kMostFailedLookups) old = old_base_.Find(node.directory, node.name);
  } catch (const Error&) {  // A server no longer has the old catalog, and each try takes a request.
    ++failed_lookups_;
  }
  if (!old) return Verdict::kStale;
  const Attributes& before = old->entry.attributes;
  if ((before.mode & S_IFMT) != (after.mode & S_IFMT) || !HaveSameContent(*old, *now)) {
    return Verdict::kStale;
  }
  if (before == after) return Verdict::kSame;
  // The node of a hard link stands for all its names, and any of the others may be gone.
  return before.links > 1 || after.links > 1 ? Verdict::kStale : Verdict::kOtherAttributes;
}

size_t NodeComparer::CompareNewNodes() {
  size_t count = 0;
  nodes_.resize(tree_.NodeLimit());
  for (NodeId id = kRootNode; id < nodes_.size(); ++id) {
    Compared& compared = nodes_[id];
    const auto node = tree_.AsBaseNode(id, compared.verdict != Verdict::kUnseen
                                               ? std::optional(compared.generation)
                                               : std::nullopt);
    if (!node) continue;
    compared = {node->generation, Compare(*node)};
    ++count;
  }
  return count;
}

NodeChanges NodeComparer::Apply() && {
  NodeChanges changes;
  for (NodeId id = kRootNode; id < nodes_.size(); ++id) {
    const auto [generation, verdict] = nodes_[id];
    if (verdict == Verdict::kDirectory) changes.directories.push_back(id);
    if (verdict == Verdict::kOtherAttributes) changes.with_other_attributes.push_back(id);
    if (verdict != Verdict::kStale) continue;
    if (auto name = tree_.MakeStale(id, generation))
      changes.stale.emplace_back(id, std::move(*name));
  }
  return changes;
}

}  // namespace seqfs
