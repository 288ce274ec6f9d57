#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "container/base/error.h"
#include "container/node.h"
#include "container/options.h"

namespace seqfs {

class Core;

using NodeChangeListener = std::function<void(const NodeChanges&)>;

struct Usage {
  uint64_t stored_size = 0;  // Of parts and journal.
  uint64_t available_size = 0;
  uint64_t records = 0;  // As of the last fold; 0 while served through an index.
};

// A SequenceFile, a MapFile or a folder of them, as a tree of files. Thread-safe. Every failure is
// an Error whose code is the errno that the same system call would give. Permissions are recorded
// but not enforced.
//
// A change that has returned survives the process, and after Sync a power cut. Hadoop sees it after
// Commit. Closing does not commit; the next Container finds the changes in the journal.
class Container {
 public:
  explicit Container(const std::string& path, OpenOptions options = {});
  Container(const Container&) = delete;
  Container& operator=(const Container&) = delete;
  ~Container();

  // Absolute; for a MapFile, its directory.
  [[nodiscard]] const std::string& path() const;
  // Empty if it can be changed.
  [[nodiscard]] std::string WhyReadOnly() const;
  // Whether opening it has logged damage or torn bytes, so that files may be missing.
  [[nodiscard]] bool MayLackFiles() const;
  // Whether it is made up of copies of several states, so that even a file that reads may be stale.
  [[nodiscard]] bool MayBeMixture() const;
  // Whether Hadoop does not see the newest state, of this container or of one inside it, or a copy
  // of an older state has left files that a commit would set aside.
  [[nodiscard]] bool NeedsCommit() const;
  [[nodiscard]] Usage GetUsage() const;
  // Where it is now: a writer follows its container when that is moved. Throws Error(ESTALE) if it
  // was removed, replaced or restored instead, as Sync and Commit then do. Empty for a reader.
  std::optional<std::string> Locate();

  std::optional<Node> Lookup(NodeId directory, std::string_view name);
  void Release(NodeId id, uint64_t count = 1);
  Attributes Stat(NodeId id);
  std::string ReadLink(NodeId id);
  // Visits the names after `after`, in byte order.
  void List(NodeId directory, std::string_view after, const ListVisitor& visit);
  // Fills `out` unless the file ends first. Returns the bytes read.
  size_t Read(NodeId id, uint64_t offset, std::span<char> out);

  // Empty for the root, for a file that has lost the name that it was known by, and for a node that
  // is not held.
  std::optional<NodeName> NameOfNode(NodeId id);
  // Above the id of every node that is held.
  [[nodiscard]] NodeId NodeLimit() const;
  // Counts the times that names were rebuilt from the parts, after which some may differ.
  [[nodiscard]] uint64_t Rebuilds() const;

  // Moves to the newest commit, and takes in what other programs have added to the parts. The nodes
  // of files that are the same stay valid, and the others give ESTALE. Throws, and stays as it was,
  // if it has uncommitted changes of its own or the newest state is not sound.
  void Refresh();
  // From now on a reader also refreshes by itself, when a commit has retired a part that it needs.
  // `listener` hears of every refresh before the call that caused it returns. It must not call
  // the container. An empty one ends this.
  void FollowChanges(NodeChangeListener listener);

  Node Create(NodeId directory, std::string_view name, const NewFile& file);
  Node Link(NodeId id, NodeId directory, std::string_view name);
  void Unlink(NodeId directory, std::string_view name);
  void RemoveDirectory(NodeId directory, std::string_view name);
  void Rename(NodeId directory, std::string_view name, NodeId new_directory,
              std::string_view new_name, bool may_replace = true);
  Attributes SetAttributes(NodeId id, const AttributeChange& change);
  void Write(NodeId id, uint64_t offset, std::string_view data);

  void Sync();
  // Whether the journal has grown enough to be worth a Fold. Cheap.
  [[nodiscard]] bool WantsFold() const;
  // Moves the journal's changes into hidden parts, which bounds memory and the time that Commit
  // takes, and frees the hidden parts that are dead. Reading and changes go on meanwhile.
  void Fold();
  // Publishes the changes that were made before the call; later ones go on meanwhile. If it fails,
  // nothing is lost. In a folder, adding files leaves every visible part as it is.
  void Commit();
  // Commits, and merges a folder's small parts. A job that has already listed them then fails.
  void Compact();
  // Drops what is not committed. The Container is of no more use afterwards.
  void Discard();
  // Says that only a last Commit or Discard is to come, so that other writers wait for it.
  void MarkFinishing();
  // Says that a Commit is about to follow which nobody waits for. Until then a job or a copy must
  // not take the last commit for the newest state, and is stopped as far as that is possible.
  // Quick.
  void AnnounceCommit() noexcept;

 private:
  friend class Core;
  explicit Container(std::unique_ptr<Core> core);

  std::unique_ptr<Core> core_;
};

// Releases a node when it goes out of scope.
class HeldNode {
 public:
  HeldNode(Container& container, Node node) : container_(&container), node_(node) {}
  HeldNode(HeldNode&& other) noexcept
      : container_(other.container_), node_(std::exchange(other.node_, {})) {}
  HeldNode& operator=(HeldNode&& other) noexcept {
    std::swap(container_, other.container_);
    std::swap(node_, other.node_);
    return *this;
  }
  ~HeldNode() { container_->Release(node_.id); }

  [[nodiscard]] NodeId id() const { return node_.id; }
  // As they were when the node was found.
  [[nodiscard]] const Attributes& attributes() const { return node_.attributes; }

 private:
  Container* container_;
  Node node_;
};

// Follows `path` from the root. Symbolic links are not followed; empty and "." components vanish.
std::optional<HeldNode> FindPath(Container& container, std::string_view path);

// Whether a container has changes that Hadoop does not see yet. Waits for a mount that is ending.
bool HasUncommittedChanges(const std::string& path);

// The mount that is writing to the container, or whose daemon died doing so. Empty if there is
// none.
std::string WritingMountOf(const std::string& path);

// The number of small parts that Container::Compact would merge, if they are enough to be worth
// it; else 0. It reads only the manifest.
size_t CountPartsWorthCompacting(const std::string& path);

}  // namespace seqfs
