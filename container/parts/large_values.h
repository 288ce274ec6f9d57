#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "container/base/cache.h"
#include "container/codec/framed_codec.h"

namespace seqfs {

// Random access, in bounded memory, to a unit's values when they are too large to decode at once.
// Framed codecs decode only the chunks that are read. The others can only be decoded from the start
// and checked at the end, so they are decoded once into a temporary file. Thread-safe.
class LargeValues {
 public:
  // `codec` is null for plain values. More than `limit` decoded bytes is damage.
  LargeValues(const Codec* codec, Span stored, uint64_t limit)
      : codec_(codec), stored_(stored), limit_(limit), next_stored_(stored.offset) {}

  // Fills `out` from `offset` of the decoded values, unless they end first. Returns the bytes read.
  size_t ReadAt(const File& part, uint64_t offset, std::span<char> out);

 private:
  struct Chunk {
    uint64_t plain_offset;
    FramedCodec::Chunk place;
  };

  std::optional<Chunk> ChunkAt(const FramedCodec& codec, const File& part, uint64_t offset);
  size_t ReadChunks(const FramedCodec& codec, const File& part, uint64_t offset,
                    std::span<char> out);
  const File& Decoded(const File& part);

  const Codec* codec_;
  const Span stored_;
  const uint64_t limit_;
  Cache recent_chunks_{3 * kMiB};  // Decoded to learn their size, or read only in part.

  std::mutex mutex_;  // Guards all below.
  std::vector<Chunk> chunks_;
  uint64_t next_stored_;
  uint64_t next_plain_ = 0;
  uint64_t owed_ = 0;
  std::shared_ptr<File> decoded_;
  std::string decoding_damage_;
};

}  // namespace seqfs
