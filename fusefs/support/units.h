#pragma once

#include <cstdint>

namespace seqfs {

constexpr uint64_t kKiB = 1024;
constexpr uint64_t kMiB = 1024 * kKiB;

}  // namespace seqfs
