// The zlib and gzip codecs. libdeflate handles whole buffers at about twice zlib's speed, but only
// zlib can stream.

#define ZLIB_CONST
#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>
#include <new>

#include "container/base/fail.h"
#include "container/codec/stream_codec.h"

namespace seqfs {
namespace {

constexpr int kLevel = 6;

class ZlibPump final : public Pump {
 public:
  ZlibPump(bool compress, int window_bits) : compress_(compress) {
    constexpr int kMemoryLevel = 8;
    const int status = compress ? deflateInit2(&stream_, kLevel, Z_DEFLATED, window_bits,
                                               kMemoryLevel, Z_DEFAULT_STRATEGY)
                                : inflateInit2(&stream_, window_bits);
    if (status != Z_OK) throw std::bad_alloc();
  }
  ~ZlibPump() override { (compress_ ? deflateEnd : inflateEnd)(&stream_); }

  bool Step(std::string_view& in, std::span<char>& out, bool finish) override {
    stream_.next_in = reinterpret_cast<const Bytef*>(in.data());
    stream_.avail_in = static_cast<uInt>(in.size());
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = static_cast<uInt>(out.size());
    const int status = (compress_ ? deflate : inflate)(&stream_, finish ? Z_FINISH : Z_NO_FLUSH);
    in.remove_prefix(in.size() - stream_.avail_in);
    out = out.last(stream_.avail_out);
    if (status == Z_OK || status == Z_BUF_ERROR) return false;
    if (status != Z_STREAM_END) {
      FailDamaged("bad zlib data ({})", stream_.msg != nullptr ? stream_.msg : zError(status));
    }
    if (!compress_) inflateReset(&stream_);
    return true;
  }

 private:
  bool compress_;
  z_stream stream_{};
};

class Deflate final : public StreamCodec {
 public:
  explicit Deflate(bool gzip) : gzip_(gzip) {}

  void Encode(std::string_view plain, std::string& out) const override {
    using Compressor = std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)>;
    thread_local const Compressor usual(libdeflate_alloc_compressor(kLevel),
                                        libdeflate_free_compressor);
    thread_local const Compressor storing(libdeflate_alloc_compressor(0),
                                          libdeflate_free_compressor);
    // Clearing the compressor's tables takes 9 µs, and a short row hardly shrinks.
    constexpr size_t kShortestWorthCompressing = 64;
    const Compressor& compressor = plain.size() < kShortestWorthCompressing ? storing : usual;
    if (!compressor) throw std::bad_alloc();
    const size_t start = out.size();
    const size_t room = libdeflate_gzip_compress_bound(compressor.get(), plain.size());
    out.resize(start + room);
    out.resize(start + (gzip_ ? libdeflate_gzip_compress : libdeflate_zlib_compress)(
                           compressor.get(), plain.empty() ? "" : plain.data(), plain.size(),
                           &out[start], room));
  }

  void Decode(std::string_view stored, size_t expected, size_t limit,
              std::string& out) const override {
    thread_local const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)>
        decompressor(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (!decompressor) throw std::bad_alloc();
    out.resize(std::min(expected, limit));
    size_t used = 0;
    size_t made = 0;
    const auto result = (gzip_ ? libdeflate_gzip_decompress_ex : libdeflate_zlib_decompress_ex)(
        decompressor.get(), stored.data(), stored.size(), out.data(), out.size(), &used, &made);
    if (result == LIBDEFLATE_SUCCESS && used == stored.size()) {
      out.resize(made);
    } else {  // Larger than expected, several streams, or damage for zlib to describe.
      Codec::Decode(stored, expected, limit, out);
    }
  }

 private:
  [[nodiscard]] int WindowBits() const { return gzip_ ? MAX_WBITS + 16 : MAX_WBITS; }
  [[nodiscard]] std::unique_ptr<Pump> NewCompressor() const override {
    return std::make_unique<ZlibPump>(true, WindowBits());
  }
  [[nodiscard]] std::unique_ptr<Pump> NewDecompressor() const override {
    return std::make_unique<ZlibPump>(false, WindowBits());
  }

  bool gzip_;
};

}  // namespace

const Codec& ZlibCodec() {
  static const Deflate codec(false);
  return codec;
}

const Codec& GzipCodec() {
  static const Deflate codec(true);
  return codec;
}

}  // namespace seqfs
