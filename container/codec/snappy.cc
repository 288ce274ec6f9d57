#include <snappy.h>

#include <algorithm>

#include "container/base/fail.h"
#include "container/codec/framed_codec.h"

namespace seqfs {
namespace {

class Snappy final : public FramedCodec {
  size_t PlainSize(Input& in, size_t stored_size, size_t /*most*/,
                   std::string& /*decoded*/) const override {
    constexpr size_t kLongestPreamble = 5;
    constexpr size_t kBestRatio = 22;  // A three-byte copy yields at most 64 bytes.
    const std::string_view start = in.Peek(kLongestPreamble).substr(0, stored_size);
    size_t size = 0;
    if (!snappy::GetUncompressedLength(start.data(), start.size(), &size) ||
        size > stored_size * kBestRatio) {
      FailDamaged("bad Snappy data");
    }
    return size;
  }

  void DecodeChunk(std::string_view stored, std::span<char> out) const override {
    size_t size = 0;
    if (!snappy::GetUncompressedLength(stored.data(), stored.size(), &size) || size != out.size() ||
        !snappy::RawUncompress(stored.data(), stored.size(), out.data())) {
      FailDamaged("bad Snappy data");
    }
  }

  [[nodiscard]] size_t EncodeChunk(std::string_view plain, std::span<char> out) const override {
    size_t size = 0;
    snappy::RawCompress(plain.data(), plain.size(), out.data(), &size);
    return size;
  }
};

}  // namespace

const Codec& SnappyCodec() {
  static const Snappy codec;
  return codec;
}

}  // namespace seqfs
