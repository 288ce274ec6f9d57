#pragma once

#include <memory>
#include <string>

#include "container/storage/storage.h"

namespace seqfs {

// A hidden place to build a new container in, so that it appears whole or not at all. What a killed
// process leaves there is removed by the next Draft for the same destination.
class Draft {
 public:
  explicit Draft(const std::string& destination);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  // Where to make the container.
  [[nodiscard]] std::string path() const;
  // Holds path(), and any scratch files beside that.
  [[nodiscard]] const std::string& folder() const { return folder_; }

  // Moves the container, which is committed and closed, to its destination.
  void Install();

 private:
  void CheckDestination() const;

  const std::shared_ptr<Storage> storage_ = LocalStorage();
  const std::string destination_;
  const std::string folder_;
  std::unique_ptr<WriterLock> lock_;
};

}  // namespace seqfs
