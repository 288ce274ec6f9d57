#pragma once

#include <sys/types.h>

#include <string>

#include "container/base/descriptor.h"
#include "container/node.h"

namespace seqfs {

// Keeps writers away from a file of our own mount, by a read lease. Thread-safe.
//
// The kernel copies a write into the page cache before it tells the daemon, and without OPEN
// nothing announces one. Only the kernel knows that a file is open for writing.
class WriteBarrier {
 public:
  // Right after mounting.
  explicit WriteBarrier(std::string mount_point);

  // Both give no descriptor unless the kernel has the names cached, so they wait for no request.
  [[nodiscard]] Descriptor OpenDirectory(const std::string& path) const;
  // While the result is open, nobody has the file open for writing, and whoever tries waits.
  [[nodiscard]] static Descriptor Raise(const Descriptor& directory, const std::string& name,
                                        uint64_t inode);

 private:
  std::string mount_point_;
  dev_t device_ = 0;
};

}  // namespace seqfs
