#pragma once

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <string>

#include "container/base/bytes.h"
#include "container/base/fail.h"
#include "container/container.h"

namespace seqfs {

// How much of a file is in memory at a time.
constexpr uint64_t kPieceSize = kMiB;

// Passes a file's content to `take`. Damage is reported with `path`.
inline void ReadInPieces(Container& container, const HeldNode& file, std::string_view path,
                         std::string& buffer, absl::FunctionRef<void(std::string_view)> take) {
  const uint64_t size = file.attributes().size;
  buffer.resize(std::max<uint64_t>(buffer.size(), std::min(size, kPieceSize)));
  for (uint64_t done = 0; done < size;) {
    size_t count = 0;
    try {
      count = container.Read(file.id(), done, buffer);
    } catch (const DamageError& error) {
      FailDamaged("{}: {}", path, error.what());
    }
    if (count == 0) Fail(ESTALE, "{}: it has changed while it was read", path);
    take({buffer.data(), count});
    done += count;
  }
}

}  // namespace seqfs
