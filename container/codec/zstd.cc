#include <zstd.h>

#include <new>

#include "container/base/fail.h"
#include "container/codec/stream_codec.h"

namespace seqfs {
namespace {

using CompressContext = std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)>;
using DecompressContext = std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)>;

size_t Checked(size_t result) {
  if (ZSTD_isError(result) != 0) FailDamaged("bad zstd data ({})", ZSTD_getErrorName(result));
  return result;
}

CompressContext NewCompressContext() {
  CompressContext context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  return context;
}

// Runs `call` on zstd's view of the buffers. It returns 0 at the end of a frame.
bool RunStep(std::string_view& in, std::span<char>& out, auto call) {
  ZSTD_inBuffer from{in.data(), in.size(), 0};
  ZSTD_outBuffer to{out.data(), out.size(), 0};
  const size_t left = Checked(call(&to, &from));
  in.remove_prefix(from.pos);
  out = out.subspan(to.pos);
  return left == 0;
}

class ZstdCompressor final : public Pump {
  bool Step(std::string_view& in, std::span<char>& out, bool finish) override {
    return RunStep(in, out, [&](auto* to, auto* from) {
      return ZSTD_compressStream2(context_.get(), to, from, finish ? ZSTD_e_end : ZSTD_e_continue);
    });
  }

  CompressContext context_ = NewCompressContext();
};

class ZstdDecompressor final : public Pump {
  bool Step(std::string_view& in, std::span<char>& out, bool /*finish*/) override {
    if (!context_) throw std::bad_alloc();
    return RunStep(in, out, [&](auto* to, auto* from) {
      return ZSTD_decompressStream(context_.get(), to, from);
    });
  }

  DecompressContext context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class Zstd final : public StreamCodec {
  void Encode(std::string_view plain, std::string& out) const override {
    thread_local const CompressContext context = NewCompressContext();
    const size_t start = out.size();
    out.resize(start + ZSTD_compressBound(plain.size()));
    out.resize(start + Checked(ZSTD_compress2(context.get(), &out[start], out.size() - start,
                                              plain.data(), plain.size())));
  }

  void Decode(std::string_view stored, size_t expected, size_t limit,
              std::string& out) const override {
    thread_local const DecompressContext context{ZSTD_createDCtx(), ZSTD_freeDCtx};
    if (!context) throw std::bad_alloc();
    out.resize(std::min(expected, limit));
    const size_t size =
        ZSTD_decompressDCtx(context.get(), out.data(), out.size(), stored.data(), stored.size());
    if (ZSTD_isError(size) == 0) {
      out.resize(size);
    } else {  // Larger than expected, or damage.
      Codec::Decode(stored, expected, limit, out);
    }
  }

  [[nodiscard]] std::unique_ptr<Pump> NewCompressor() const override {
    return std::make_unique<ZstdCompressor>();
  }
  [[nodiscard]] std::unique_ptr<Pump> NewDecompressor() const override {
    return std::make_unique<ZstdDecompressor>();
  }
};

}  // namespace

const Codec& ZstdCodec() {
  static const Zstd codec;
  return codec;
}

}  // namespace seqfs
