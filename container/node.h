#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "container/base/attributes.h"

namespace seqfs {

// Stands for a file, whatever happens to its names, for as long as it is held.
using NodeId = uint32_t;
constexpr NodeId kRootNode = 1;  // Always held.

// The longest name of a file or directory, in bytes.
constexpr size_t kMaxNameSize = 255;

// No directory is made in, or moved to, a place more levels below the root than this. A deeper one
// could not be named by any path that fits in PATH_MAX. Deeper ones that exist are still served.
constexpr size_t kMaxDepth = 2048;

// Comes with one hold on `id`, which the receiver releases.
struct Node {
  NodeId id = 0;
  Attributes attributes{};
  uint32_t generation = 0;  // An id that nobody holds is used again, with the next generation.
};

struct NodeName {
  NodeId parent = 0;
  std::string name{};
  bool is_directory = false;
};

// What a refresh has done to the nodes that were held.
struct NodeChanges {
  // Their files were changed or removed, and they give ESTALE. Each comes with its last name.
  std::vector<std::pair<NodeId, NodeName>> stale{};
  std::vector<NodeId> with_other_attributes{};  // Their content is the same.
  std::vector<NodeId> directories{};  // All that are left, since any may have other names.
};

// One name in a directory. Its views last until the visitor returns.
struct Listed {
  std::string_view name;
  const Attributes& attributes;
  std::string_view target;                 // Of a symbolic link.
  const std::function<Node()>& hold_node;  // Takes a hold on the file, as Lookup does.
  std::pair<uint64_t, uint64_t> place{};   // Many files are read fastest in this order.

  // The same, for a caller that needs only the id.
  NodeId hold() const { return hold_node().id; }
};

// Returns false to stop. It must not call the container.
using ListVisitor = std::function<bool(const Listed&)>;

struct NewFile {
  uint32_t mode = 0;  // With its type.
  uint32_t uid = 0;
  uint32_t gid = 0;
  uint64_t device = 0;
  std::string_view target{};
};

struct AttributeChange {
  std::optional<uint32_t> mode{};
  std::optional<uint32_t> uid{};
  std::optional<uint32_t> gid{};
  std::optional<uint64_t> size{};
  std::optional<Time> atime{};
  std::optional<Time> mtime{};
};

}  // namespace seqfs
