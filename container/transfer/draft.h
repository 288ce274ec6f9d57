#pragma once

#include <memory>
#include <string>

#include "container/parts/layout.h"

namespace seqfs {

// A hidden place to build a new container in, so that it appears whole or not at all. What a killed
// process leaves there is removed by the next Draft for the same destination.
class Draft {
 public:
  // Throws Error(EBUSY) if another command is creating it.
  explicit Draft(const std::string& destination);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  // Where to make the container.
  [[nodiscard]] std::string path() const;
  // Holds path(), and any scratch files beside that.
  [[nodiscard]] const std::string& folder() const { return folder_; }

  // Moves the container, which is committed and closed, to its destination. Throws Error(EBUSY) if
  // something has been made there meanwhile.
  void Install();

 private:
  void Lock(const Ownership& owner);
  void Clear();
  void InstallHiddenFolder(const Layout& from, const Layout& to);

  const std::shared_ptr<Storage> storage_ = LocalStorage();
  const std::string destination_;
  const std::string folder_;
  const std::string lock_name_;  // In that folder.
  std::unique_ptr<WriterLock> lock_;
};

}  // namespace seqfs
