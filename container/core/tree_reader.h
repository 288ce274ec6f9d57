#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <shared_mutex>

#include "container/core/condition.h"
#include "container/options.h"
#include "container/tree/tree.h"

namespace seqfs {

// Serves the files of an open container to any number of threads, while others change them or
// replace what they stand on. Thread-safe.
//
// There are two locks. The base lock is held for all of a fold, a commit, a rebuild or a refresh,
// and keeps out only the others of these. The tree's own lock is held for moments, and comes
// second.
class TreeReader {
 public:
  // With `has_own_names`, the catalog holds more than a scan would find.
  TreeReader(std::unique_ptr<Tree> tree, bool has_own_names, Condition& condition,
             const OpenOptions& options)
      : condition_(condition),
        options_(options),
        has_own_names_(has_own_names),
        tree_(std::move(tree)) {}

  // Runs `action(Tree&)` beside other readers.
  auto Read(auto&& action) {
    const std::shared_lock lock(tree_mutex_);
    return action(*tree_);
  }

  // Keeps all readers out, so that the tree can be changed.
  [[nodiscard]] std::unique_lock<std::shared_mutex> LockTree() {
    return std::unique_lock(tree_mutex_);
  }
  // For the holder of that lock, and for the calls that Tree allows beside any other.
  Tree& unlocked_tree() { return *tree_; }
  [[nodiscard]] std::shared_ptr<const FrozenTree> base();
  [[nodiscard]] std::shared_ptr<const Snapshot> snapshot() { return base()->shared_snapshot(); }
  // Counts the times that names were rebuilt, after which some may differ from what was shown.
  [[nodiscard]] uint64_t rebuilds() const { return rebuilds_; }

  [[nodiscard]] std::unique_lock<std::mutex> LockBase() { return std::unique_lock(base_mutex_); }

  // The rest needs the base lock.

  // As Tree::ReplaceBase, and nobody waits while the old base is destroyed.
  void ReplaceBase(std::shared_ptr<const FrozenTree> base);
  // Gets the names from the parts themselves, since `cause` shows that they cannot be had
  // otherwise.
  void Rebuild(const Error& cause);
  // Stops relying on MapFile indexes, which do not tell all names.
  void RequireCatalog();
  // The same, and also on a catalog that is damaged anywhere.
  void VerifyNames();
  [[nodiscard]] bool has_own_names();
  void set_has_own_names(bool has) { has_own_names_ = has; }

 private:
  Condition& condition_;
  const OpenOptions& options_;
  std::atomic<uint64_t> rebuilds_ = 0;

  std::mutex base_mutex_;
  bool has_own_names_;

  std::shared_mutex tree_mutex_;
  const std::unique_ptr<Tree> tree_;
};

}  // namespace seqfs
