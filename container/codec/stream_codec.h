#pragma once

#include <span>

#include "container/codec/codec.h"

namespace seqfs {

// One direction of a compression library with zlib's style of interface.
class Pump {
 public:
  Pump() = default;
  Pump(const Pump&) = delete;
  Pump& operator=(const Pump&) = delete;
  virtual ~Pump() = default;

  // Shrinks `in` and `out` by what it used. `finish` tells a compressor that no more input comes.
  // Returns whether a stream has ended; a decompressor is then ready for the next.
  virtual bool Step(std::string_view& in, std::span<char>& out, bool finish) = 0;
};

// A codec whose output can only be decoded from its start. Concatenated streams read as one.
class StreamCodec : public Codec {
 public:
  [[nodiscard]] std::unique_ptr<Encoder> NewEncoder() const final;
  void Stream(Input& stored, size_t first_piece, PlainSink sink) const final;
  [[nodiscard]] virtual std::unique_ptr<Pump> NewDecompressor() const = 0;

 protected:
  [[nodiscard]] virtual std::unique_ptr<Pump> NewCompressor() const = 0;
};

}  // namespace seqfs
