#include <lz4.h>

#include <algorithm>

#include "container/base/fail.h"
#include "container/codec/framed_codec.h"

namespace seqfs {
namespace {

size_t Decompress(std::string_view stored, std::span<char> out) {
  const int size = LZ4_decompress_safe(stored.data(), out.data(), static_cast<int>(stored.size()),
                                       static_cast<int>(out.size()));
  if (size < 0) FailDamaged("bad LZ4 data");
  return size;
}

class Lz4 final : public FramedCodec {
  // An LZ4 block does not state its size; only decoding tells.
  size_t PlainSize(Input& in, size_t stored_size, size_t most,
                   std::string& decoded) const override {
    constexpr size_t kBestRatio = 255;
    decoded.resize(std::min(most, stored_size * kBestRatio));
    decoded.resize(Decompress(in.Peek(stored_size).substr(0, stored_size), decoded));
    return decoded.size();
  }

  void DecodeChunk(std::string_view stored, std::span<char> out) const override {
    if (Decompress(stored, out) != out.size()) FailDamaged("bad LZ4 data");
  }

  [[nodiscard]] size_t EncodeChunk(std::string_view plain, std::span<char> out) const override {
    return LZ4_compress_default(plain.data(), out.data(), static_cast<int>(plain.size()),
                                static_cast<int>(out.size()));
  }
};

}  // namespace

const Codec& Lz4Codec() {
  static const Lz4 codec;
  return codec;
}

}  // namespace seqfs
