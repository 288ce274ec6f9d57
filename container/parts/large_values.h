#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "container/base/cache.h"
#include "container/codec/framed_codec.h"
#include "container/parts/decoded_units.h"

namespace seqfs {

// Random access, in bounded memory, to a unit's values when they are too large to decode at once.
// Framed codecs decode only the chunks that are read. The others can only be decoded from the start
// and checked at the end, so they are decoded once into DecodedUnits. Thread-safe.
class LargeValues {
 public:
  struct Description {
    const Codec* codec = nullptr;  // Null for plain values.
    Span stored;
    uint64_t content_size = 0;  // Of all values, without their length prefixes.
    uint64_t limit = 0;         // More decoded bytes than this are damage.
    DecodedUnits::Key key;
  };

  // `cache` gets the chunks that have been decoded but not yet read to their end. It and
  // `decoded_units` must exist during every ReadAt.
  LargeValues(const Description& unit, Cache& cache, DecodedUnits& decoded_units)
      : unit_(unit),
        cache_(cache),
        decoded_units_(decoded_units),
        next_stored_(unit.stored.offset) {}

  // Fills `out` from `offset` of the decoded values, unless they end first. Returns the bytes read.
  size_t ReadAt(const File& part, uint64_t offset, std::span<char> out);

  // About the memory that it takes once all of it has been read.
  [[nodiscard]] uint64_t Cost() const;

 private:
  struct Chunk {
    uint64_t plain_offset;
    FramedCodec::Chunk place;
  };

  std::optional<Chunk> ChunkAt(const FramedCodec& codec, const File& part, uint64_t offset);
  size_t ReadChunks(const FramedCodec& codec, const File& part, uint64_t offset,
                    std::span<char> out);
  std::shared_ptr<const File> Decoded(const File& part);

  const Description unit_;
  Cache& cache_;
  DecodedUnits& decoded_units_;
  const uint64_t cache_owner_ = Cache::NewOwner();

  std::mutex mutex_;  // Guards all below, and lets only one thread decode.
  std::vector<Chunk> chunks_;
  uint64_t next_stored_;
  uint64_t next_plain_ = 0;
  uint64_t owed_ = 0;
  std::string decoding_damage_;
};

}  // namespace seqfs
