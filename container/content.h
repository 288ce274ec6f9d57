#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "container/container.h"

namespace seqfs {

// The most of a file that is handed over at a time.
constexpr uint64_t kPieceSize = uint64_t{1} << 20;

// Passes all of a file's content to `take`, in order and on the calling thread, while other cores
// decode the pieces that follow. `path` names the file in errors. `buffer` is scratch space, which
// a caller keeps from file to file to save allocating it.
void ReadInPieces(Container& container, const HeldNode& file, std::string_view path,
                  std::string& buffer, const std::function<void(std::string_view)>& take);

}  // namespace seqfs
