#pragma once

#include <optional>
#include <vector>

#include "container/tree/tree.h"

namespace seqfs {

// Finds out which held nodes of a tree would stand for another file, or for none, on another base.
// The tree has no changes, and gets none meanwhile. Readers may go on, except during Apply.
class NodeComparer {
 public:
  NodeComparer(Tree& tree, const FrozenTree& old_base, const FrozenTree& new_base)
      : tree_(tree), old_base_(old_base), new_base_(new_base) {}

  // Compares the nodes that no earlier call has seen. Returns how many they were.
  size_t CompareNewNodes();
  // Makes the nodes of changed and removed files stale.
  NodeChanges Apply() &&;

 private:
  enum class Verdict : uint8_t { kUnseen, kSame, kDirectory, kOtherAttributes, kStale };

  struct Compared {
    uint32_t generation = 0;
    Verdict verdict = Verdict::kUnseen;
  };

  Verdict Compare(const Tree::BaseNode& node);

  Tree& tree_;
  const FrozenTree& old_base_;
  const FrozenTree& new_base_;
  std::vector<Compared> nodes_;  // By id.
  int failed_lookups_ = 0;
};

}  // namespace seqfs
