#pragma once

#include <optional>
#include <string>
#include <vector>

namespace seqfs {

// A seqfs mount, as the kernel lists it.
struct Mounted {
  std::string container;
  std::string point;
  bool is_writable = false;
};

std::vector<Mounted> ListMounts();

// Absolute and without links, even if the daemon of a mount there has died.
std::string ResolveMountPoint(const std::string& path);

// `point` is resolved.
std::optional<Mounted> FindMountAt(const std::string& point);

// Throws Error(EBUSY) if the mount is in use.
void Detach(const Mounted& mount);

}  // namespace seqfs
