#pragma once

#include <absl/functional/function_ref.h>

#include <string>

#include "container/base/bytes.h"
#include "container/container.h"

namespace seqfs {

// How much of a file is in memory at a time.
constexpr uint64_t kPieceSize = kMiB;

// Passes a file's content to `take`. Damage is reported with `path`.
void ReadInPieces(Container& container, const HeldNode& file, std::string_view path,
                  std::string& buffer, absl::FunctionRef<void(std::string_view)> take);

}  // namespace seqfs
