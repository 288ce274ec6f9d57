#pragma once

#include <cstdint>
#include <string_view>

namespace seqfs {

// XXH3. Stored on disk, so the function never changes.
uint64_t Hash(std::string_view bytes, uint64_t seed = 0);

uint64_t RandomNumber();

}  // namespace seqfs
