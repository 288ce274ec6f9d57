#pragma once

// Random file operations that can be done both to a directory and to a Container.

#include <array>
#include <optional>

#include "container/base/descriptor.h"
#include "container/container.h"
#include "tests/support/scratch.h"

namespace seqfs::test {

struct Operation {
  enum class Kind {
    kCreate,
    kMakeDirectory,
    kSymlink,
    kFifo,
    kLink,
    kRename,
    kRenameNoReplace,
    kUnlink,
    kRemoveDirectory,
    kWrite,
    kTruncate,
    kChmod,
    kSetTime,
    kOpen,
    kWriteOpen,
  };

  static constexpr size_t kOpenFiles = 3;

  Kind kind;
  std::string path;
  std::string other_path;
  uint64_t number;
  std::string data;
};

// Draws paths from a small set, so that operations meet. `largest` bounds writes and offsets.
Operation RandomOperation(Random& random, size_t largest);

// Each name's type, mode, link count, set time and content; the same for the open files.
using State = Files;

// The regular files of a State.
Files RegularFilesOf(const State& state);

class DirectorySubject {
 public:
  explicit DirectorySubject(std::string root) : root_(std::move(root)) {}

  int Apply(const Operation& operation);  // Returns an errno.
  [[nodiscard]] State Describe() const;
  void CloseFiles() {
    for (Descriptor& file : open_) file = Descriptor();
  }

 private:
  int Call(const Operation& operation);

  std::string root_;
  std::array<Descriptor, Operation::kOpenFiles> open_;
};

class ContainerSubject {
 public:
  ContainerSubject(const std::string& path, const OpenOptions& options)
      : container_(path, options) {}

  Container& container() { return container_; }
  int Apply(const Operation& operation);
  State Describe();
  // Only what outlasts the process.
  State DescribeNames();

 private:
  HeldNode Find(std::string_view path);
  HeldNode ParentOf(std::string_view path);
  HeldNode FindRegular(std::string_view path);
  void Link(const std::string& from, const std::string& to);
  void Rename(const std::string& from, const std::string& to, bool may_replace);
  void Call(const Operation& operation);

  Container container_;
  std::array<std::optional<HeldNode>, Operation::kOpenFiles> open_;
};

}  // namespace seqfs::test
