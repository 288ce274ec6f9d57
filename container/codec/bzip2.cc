#include <bzlib.h>

#include <new>

#include "container/base/fail.h"
#include "container/codec/stream_codec.h"

namespace seqfs {
namespace {

void Point(bz_stream& stream, std::string_view in, std::span<char> out) {
  stream.next_in = const_cast<char*>(in.data());
  stream.avail_in = static_cast<unsigned>(in.size());
  stream.next_out = out.data();
  stream.avail_out = static_cast<unsigned>(out.size());
}

bool Settle(const bz_stream& stream, int status, std::string_view& in, std::span<char>& out) {
  if (status == BZ_MEM_ERROR) throw std::bad_alloc();
  if (status < 0) FailDamaged("bad bzip2 data");
  in.remove_prefix(in.size() - stream.avail_in);
  out = out.last(stream.avail_out);
  return status == BZ_STREAM_END;
}

class Bzip2Compressor final : public Pump {
 public:
  Bzip2Compressor() {
    if (BZ2_bzCompressInit(&stream_, 9, 0, 0) != BZ_OK) throw std::bad_alloc();
  }
  ~Bzip2Compressor() override { BZ2_bzCompressEnd(&stream_); }

  bool Step(std::string_view& in, std::span<char>& out, bool finish) override {
    Point(stream_, in, out);
    return Settle(stream_, BZ2_bzCompress(&stream_, finish ? BZ_FINISH : BZ_RUN), in, out);
  }

 private:
  bz_stream stream_{};
};

class Bzip2Decompressor final : public Pump {
 public:
  ~Bzip2Decompressor() override { BZ2_bzDecompressEnd(&stream_); }

  bool Step(std::string_view& in, std::span<char>& out, bool /*finish*/) override {
    if (stream_.state == nullptr) {
      if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
      if (in.starts_with('h')) {  // Hadoop also takes a stream without its "BZ".
        Point(stream_, "BZ", out);
        BZ2_bzDecompress(&stream_);
      }
    }
    Point(stream_, in, out);
    const bool ended = Settle(stream_, BZ2_bzDecompress(&stream_), in, out);
    if (ended) BZ2_bzDecompressEnd(&stream_);
    return ended;
  }

 private:
  bz_stream stream_{};
};

class Bzip2 final : public StreamCodec {
  [[nodiscard]] std::unique_ptr<Pump> NewCompressor() const override {
    return std::make_unique<Bzip2Compressor>();
  }
  [[nodiscard]] std::unique_ptr<Pump> NewDecompressor() const override {
    return std::make_unique<Bzip2Decompressor>();
  }
};

}  // namespace

const Codec& Bzip2Codec() {
  static const Bzip2 codec;
  return codec;
}

}  // namespace seqfs
