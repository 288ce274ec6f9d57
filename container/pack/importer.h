#pragma once

#include <absl/functional/function_ref.h>

#include <string>
#include <string_view>

#include "container/catalog/sorter.h"
#include "container/container.h"
#include "container/pack/pack_progress.h"
#include "container/transfer/directory_trail.h"
#include "container/transfer/failure_counter.h"

namespace seqfs {

// One file or source cannot be packed, and the others still can.
class SourceError : public Error {
 public:
  SourceError(int code, std::string_view path, std::string_view reason);
  // In the system's words.
  explicit SourceError(std::string_view path, int code = errno);
};

// Puts files into a container. Paths are normal; missing directories are made, and a file replaces
// one of its name. After a SourceError the container is as it was before the call.
class Importer {
 public:
  // Gives the next piece of a file, and nothing at its end.
  using NextPiece = absl::FunctionRef<std::string_view()>;

  Importer(Container& container, FailureCounter& failures, PackProgress& progress);

  // A later source does not replace the files of an earlier one.
  void StartSource();
  // Runs `action`, and reports its SourceError.
  void Attempt(absl::FunctionRef<void()> action);

  void AddDirectory(const std::string& path, const Attributes& attributes);
  void AddFile(const std::string& path, const Attributes& attributes, NextPiece next_piece);
  // Quickest in the byte order of the paths. Unless the file has several links, the source must
  // not mention its path again.
  void AddWhole(const std::string& path, const Attributes& attributes, std::string content);
  // A symbolic link to `target`, a device, a FIFO or a socket.
  void AddSpecial(const std::string& path, const Attributes& attributes, std::string_view target);
  void AddHardLink(const std::string& path, const std::string& existing);
  // Gives the directories their attributes, which adding to them would have changed.
  void Finish();

  // For the sources to advance.
  PackProgress& progress() { return progress_; }
  [[nodiscard]] const TaskOptions& task() const { return progress_.task(); }
  // Of the names that were added.
  [[nodiscard]] uint64_t count() const { return count_; }

 private:
  struct Placed {
    Node node;
    bool has_replaced = false;
  };

  HeldNode EnterOrMake(const HeldNode& parent, std::string_view path);
  Placed Place(const std::string& path,
               absl::FunctionRef<Node(NodeId directory, std::string_view name)> make);
  Placed Create(const std::string& path, const Attributes& attributes, std::string_view target);
  void SetAttributes(NodeId id, const Attributes& attributes);
  void NoteCreated(uint64_t inode);
  void NoteAdded();

  Container& container_;
  FailureCounter& failures_;
  PackProgress& progress_;
  DirectoryTrail<HeldNode> trail_;
  Sorter directories_;
  bool adopts_root_ = true;  // Only an empty container takes on the attributes of a source folder.
  bool has_streamed_ = false;
  uint64_t count_ = 0;
  // Inode numbers are given in order, so ranges of them tell where a file has come from.
  uint64_t created_start_ = UINT64_MAX;
  uint64_t earlier_sources_end_ = 0;
  uint64_t created_end_ = 0;
};

}  // namespace seqfs
