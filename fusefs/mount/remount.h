#pragma once

// Changing the kernel's flags of a mount that exists. It takes root.

#include <string>

#include "fusefs/mount/mount_options.h"

namespace seqfs {

// Gives a new mount the flags that libfuse cannot pass on. It needs no answer from the daemon.
void CompleteMountFlags(const std::string& point, MountOptions options, bool is_writable);

// Carries out "-o remount". A mount that becomes read-only commits its changes.
void Remount(const std::string& point, const MountOptions& options);

}  // namespace seqfs
