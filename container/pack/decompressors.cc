#include "container/pack/decompressors.h"

#include <lz4frame.h>
#include <lzma.h>

#include <new>

#include "container/base/fail.h"

namespace seqfs {
namespace {

class XzDecompressor final : public Pump {
 public:
  XzDecompressor() {
    if (lzma_stream_decoder(&stream_, UINT64_MAX, LZMA_TELL_UNSUPPORTED_CHECK) != LZMA_OK) {
      throw std::bad_alloc();
    }
  }
  ~XzDecompressor() override { lzma_end(&stream_); }

  bool Step(std::string_view& in, std::span<char>& out, bool /*finish*/) override {
    stream_.next_in = reinterpret_cast<const uint8_t*>(in.data());
    stream_.avail_in = in.size();
    stream_.next_out = reinterpret_cast<uint8_t*>(out.data());
    stream_.avail_out = out.size();
    const lzma_ret status = lzma_code(&stream_, LZMA_RUN);
    in.remove_prefix(in.size() - stream_.avail_in);
    out = out.last(stream_.avail_out);
    if (status == LZMA_MEM_ERROR) throw std::bad_alloc();
    if (status != LZMA_OK && status != LZMA_BUF_ERROR && status != LZMA_STREAM_END) {
      FailDamaged("bad xz data");
    }
    return status == LZMA_STREAM_END;
  }

 private:
  lzma_stream stream_{};
};

// For the frames of the lz4 command. Hadoop's LZ4 codec has a framing of its own.
class Lz4FrameDecompressor final : public Pump {
 public:
  Lz4FrameDecompressor() {
    if (LZ4F_isError(LZ4F_createDecompressionContext(&context_, LZ4F_VERSION)) != 0) {
      throw std::bad_alloc();
    }
  }
  ~Lz4FrameDecompressor() override { LZ4F_freeDecompressionContext(context_); }

  bool Step(std::string_view& in, std::span<char>& out, bool /*finish*/) override {
    size_t used = in.size();
    size_t made = out.size();
    const size_t left = LZ4F_decompress(context_, out.data(), &made, in.data(), &used, nullptr);
    if (LZ4F_isError(left) != 0) FailDamaged("bad LZ4 data ({})", LZ4F_getErrorName(left));
    in.remove_prefix(used);
    out = out.subspan(made);
    return left == 0;
  }

 private:
  LZ4F_dctx* context_ = nullptr;
};

std::unique_ptr<Pump> DecompressorOf(const Codec& codec) {
  return dynamic_cast<const StreamCodec&>(codec).NewDecompressor();
}

}  // namespace

std::unique_ptr<Pump> DecompressorFor(std::string_view head) {
  if (head.size() < 4) return nullptr;
  if (head.starts_with("\x1f\x8b\x08")) return DecompressorOf(GzipCodec());
  // A tar may well start with a name such as "BZh1", so the mark of a block or the end counts too.
  if (head.starts_with("BZh") &&
      (head.substr(4).starts_with("1AY&SY") || head.substr(4).starts_with("\x17rE8P\x90"))) {
    return DecompressorOf(Bzip2Codec());
  }
  if (head.starts_with("\xfd\x37zXZ")) return std::make_unique<XzDecompressor>();
  if (head.starts_with("\x04\x22\x4d\x18")) return std::make_unique<Lz4FrameDecompressor>();
  // zstd and LZ4 have the same frames for data that is to be skipped.
  const bool is_skippable = (head[0] & 0xf0) == 0x50 && head.substr(1).starts_with("\x2a\x4d\x18");
  if (is_skippable || head.starts_with("\x28\xb5\x2f\xfd")) return DecompressorOf(ZstdCodec());
  return nullptr;
}

}  // namespace seqfs
