// LZO is under the GPL, so it is built only if SEQFS_LZO asks for it.

#include <lzo/lzo1x.h>

#include <algorithm>
#include <vector>

#include "container/base/fail.h"
#include "container/codec/framed_codec.h"

namespace seqfs {
namespace {

size_t DecompressLzo(std::string_view stored, std::span<char> out) {
  lzo_uint size = out.size();
  if (lzo1x_decompress_safe(reinterpret_cast<const lzo_byte*>(stored.data()), stored.size(),
                            reinterpret_cast<lzo_byte*>(out.data()), &size, nullptr) != LZO_E_OK) {
    FailDamaged("bad LZO data");
  }
  return size;
}

class Lzo final : public FramedCodec {
 public:
  Lzo() {
    if (lzo_init() != LZO_E_OK) Fail(ENOTSUP, "liblzo2 is not the one that seqfs was built with");
  }

 private:
  // An LZO block does not state its size; only decoding tells.
  size_t PlainSize(Input& in, size_t stored_size, size_t most,
                   std::string& decoded) const override {
    constexpr size_t kBestRatio = 256;
    decoded.resize(std::min(most, stored_size * kBestRatio));
    decoded.resize(DecompressLzo(in.Peek(stored_size).substr(0, stored_size), decoded));
    return decoded.size();
  }

  void DecodeChunk(std::string_view stored, std::span<char> out) const override {
    if (DecompressLzo(stored, out) != out.size()) FailDamaged("bad LZO data");
  }

  [[nodiscard]] size_t EncodeChunk(std::string_view plain, std::span<char> out) const override {
    thread_local std::vector<char> memory(LZO1X_1_MEM_COMPRESS);
    lzo_uint size = 0;
    lzo1x_1_compress(reinterpret_cast<const lzo_byte*>(plain.data()), plain.size(),
                     reinterpret_cast<lzo_byte*>(out.data()), &size, memory.data());
    return size;
  }
};

}  // namespace

const Codec& LzoCodec() {
  static const Lzo codec;
  return codec;
}

}  // namespace seqfs
