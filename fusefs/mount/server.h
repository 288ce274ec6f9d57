#pragma once

#include <functional>
#include <string>

#include "container/container.h"
#include "fusefs/mount/mount_options.h"

namespace seqfs {

// Throws, with the remedy, unless this process can use FUSE.
void CheckFuseDevice();

// Mounts the container, calls `on_mounted`, and serves it until it is unmounted or a signal ends
// it. Then commits, unless it was told otherwise. No other thread may be running.
void ServeMount(Container& container, const std::string& point, const MountOptions& options,
                const std::function<void()>& on_mounted);

}  // namespace seqfs
