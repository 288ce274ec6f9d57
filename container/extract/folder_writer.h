#pragma once

#include <absl/functional/function_ref.h>

#include <string>

#include "container/base/descriptor.h"
#include "container/transfer/directory_trail.h"
#include "container/walk.h"

namespace seqfs {

// Makes files below a folder, and nowhere else: it follows no symbolic link, and writes to no file
// that it has not just made. A file that fails leaves nothing, and replaces nothing. A writer is
// for one thread.
class FolderWriter {
 public:
  struct Destination {
    Descriptor root;
    std::string path;     // For messages.
    bool is_new = false;  // It has just been made, so it takes on the attributes of the root.
    bool overwrite = false;
    uint32_t umask = 0;  // The process's, whose effect on new files has to be undone.
  };

  // All three have to outlive the writer.
  FolderWriter(Container& container, const Destination& destination, const TaskOptions& task);

  // Private until FinishDirectory. Returns false if one was there already.
  bool MakeDirectory(const std::string& path);
  void FinishDirectory(const Walked& directory);
  // Anything but a directory.
  void Write(const Walked& file);
  // Returns false if the filesystem has no hard links, or no more for this file.
  bool Link(const std::string& path, const std::string& existing);

 private:
  // Makes `name`, or returns false with errno set.
  using Make = absl::FunctionRef<bool(int directory, const char* name)>;
  using Complete = absl::FunctionRef<void(int directory, const char* name)>;

  void Place(const std::string& path, Make make, Complete complete);
  bool MakePrivateDirectory(int parent, const std::string& path) const;
  void UndoUmask(std::string_view path, uint32_t mode, absl::FunctionRef<int()> change_mode) const;
  void WriteRegular(const Walked& file);
  void WriteSpecial(const Walked& file);
  void SetAttributes(const Walked& file, int opened, uint32_t mode_now) const;
  [[noreturn]] void FailAt(std::string_view path, std::string_view action) const;

  Container& container_;
  const Destination& destination_;
  const TaskOptions& task_;
  DirectoryTrail<Descriptor> folders_;
  DirectoryTrail<HeldNode> nodes_;
  std::string buffer_;
};

}  // namespace seqfs
