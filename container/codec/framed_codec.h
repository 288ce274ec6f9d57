#pragma once

#include <optional>
#include <span>

#include "container/codec/codec.h"

namespace seqfs {

// A codec in Hadoop's block framing: frames of chunks that are each compressed on their own. This
// allows random access within a large value.
class FramedCodec : public Codec {
 public:
  // What we put in a chunk, well below what Hadoop's default buffers take.
  static constexpr size_t kChunkSize = 128 * kKiB;
  static constexpr size_t kMaxChunkSize = 64 * kMiB;

  struct Chunk {
    Span stored;
    size_t plain_size = 0;
  };

  // Moves `in` past the next chunk; empty at the end. `owed` starts at 0, and carries the bytes
  // that the current frame has yet to deliver. If only decoding tells the chunk's size, `decoded`
  // gets its bytes; else it is left empty.
  std::optional<Chunk> NextChunk(Input& in, uint64_t& owed, std::string& decoded) const;
  // `out` has the chunk's plain size.
  virtual void DecodeChunk(std::string_view stored, std::span<char> out) const = 0;

  [[nodiscard]] std::unique_ptr<Encoder> NewEncoder() const final;
  void Encode(std::string_view plain, std::string& out) const final;
  void Stream(Input& stored, size_t first_piece, PlainSink sink) const final;
  void Decode(std::string_view stored, size_t expected, size_t limit, std::string& out) const final;

 protected:
  // `in` stands at a chunk of `stored_size` bytes, and is not moved. At most `most` is valid.
  virtual size_t PlainSize(Input& in, size_t stored_size, size_t most,
                           std::string& decoded) const = 0;
  // `out` has room for twice the input and 64 bytes. Returns the bytes used.
  [[nodiscard]] virtual size_t EncodeChunk(std::string_view plain, std::span<char> out) const = 0;
};

}  // namespace seqfs
