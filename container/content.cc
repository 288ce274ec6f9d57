#include "container/content.h"

#include <algorithm>

#include "container/base/fail.h"
#include "container/base/pipeline.h"

namespace seqfs {

void ReadInPieces(Container& container, const HeldNode& file, std::string_view path,
                  std::string& buffer, const std::function<void(std::string_view)>& take) {
  const uint64_t size = file.attributes().size;
  const auto read = [&](uint64_t offset, std::string& room) -> std::string_view {
    const size_t wanted = std::min(size - offset, kPieceSize);
    room.resize(std::max(room.size(), wanted));
    try {
      if (container.Read(file.id(), offset, {room.data(), wanted}) == wanted) {
        return {room.data(), wanted};
      }
    } catch (const DamageError& error) {
      FailDamaged("{}: {}", path, error.what());
    }
    Fail(ESTALE, "{}: it has changed while it was read", path);
  };
  if (size == 0) return;
  // The first piece alone, since it may decode the whole value for the others.
  take(read(0, buffer));
  if (size <= kPieceSize) return;
  Pipeline<std::string> pipeline([&](const std::string& piece) { take(piece); });
  for (uint64_t offset = kPieceSize; offset < size; offset += kPieceSize) {
    pipeline.Submit([&, offset] {
      std::string piece;
      read(offset, piece);
      return piece;
    });
  }
  pipeline.Drain();
}

}  // namespace seqfs
