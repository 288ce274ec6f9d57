#pragma once

#include <fcntl.h>

#include <memory>
#include <optional>
#include <string>

#include "container/base/descriptor.h"
#include "container/storage/storage.h"

namespace seqfs {

// A local path as the kernel is given it: a name that starts from an open directory.
struct LocalPlace {
  [[nodiscard]] int start() const { return directory ? directory->get() : AT_FDCWD; }
  [[nodiscard]] LocalPlace Child(std::string_view child) const;

  // Empty, with errno set, on failure.
  [[nodiscard]] Descriptor TryOpen(int flags, mode_t mode = 0) const;
  [[nodiscard]] Descriptor Open(int flags, mode_t mode = 0) const;
  // Empty if nothing is there.
  [[nodiscard]] std::optional<Attributes> Stat(int flags = 0) const;

  std::shared_ptr<const Descriptor> directory;  // Null for the working directory.
  std::string name;
  std::string path;  // For messages.
};

// Only root may give files away, and some filesystems have no owners or modes. What cannot be set
// stays as it is.
void SetOwnership(const Descriptor& file, Ownership owner);

}  // namespace seqfs
