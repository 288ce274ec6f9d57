#include "container/codec/codec.h"

#include <absl/strings/match.h>

#include <array>

#include "container/base/fail.h"

namespace seqfs {
namespace {

struct KnownCodec {
  std::string_view name;
  std::string_view class_name;
  const Codec& (*get)();  // Null if it was left out of the build.
};

#if SEQFS_LZO
constexpr auto kLzo = LzoCodec;
#else
constexpr std::nullptr_t kLzo = nullptr;
#endif

// The first row with a name gives the class that new containers get.
constexpr std::array<KnownCodec, 13> kCodecs{{
    {"snappy", "org.apache.hadoop.io.compress.SnappyCodec", SnappyCodec},
    {"lz4", "org.apache.hadoop.io.compress.Lz4Codec", Lz4Codec},
    {"zlib", kDefaultCodecClass, ZlibCodec},
    {"deflate", "org.apache.hadoop.io.compress.DeflateCodec", ZlibCodec},
    {"gzip", "org.apache.hadoop.io.compress.GzipCodec", GzipCodec},
    {"bzip2", "org.apache.hadoop.io.compress.BZip2Codec", Bzip2Codec},
    {"zstd", "org.apache.hadoop.io.compress.ZStandardCodec", ZstdCodec},
    {"zstd", "io.airlift.compress.zstd.ZstdCodec", ZstdCodec},
    {"snappy", "io.airlift.compress.snappy.SnappyCodec", SnappyCodec},
    {"lz4", "io.airlift.compress.lz4.Lz4Codec", Lz4Codec},
    {"lzo", "com.hadoop.compression.lzo.LzoCodec", kLzo},
    {"lzo", "org.apache.hadoop.io.compress.LzoCodec", kLzo},
    {"lzo", "io.airlift.compress.lzo.LzoCodec", kLzo},
}};

const KnownCodec* FindKnown(std::string_view class_name) {
  for (const KnownCodec& known : kCodecs) {
    if (known.class_name == class_name) return &known;
  }
  return nullptr;
}

}  // namespace

void Codec::Encode(std::string_view plain, std::string& out) const {
  const auto encoder = NewEncoder();
  encoder->Write(plain, out);
  encoder->Finish(out);
}

void Codec::Decode(std::string_view stored, size_t expected, size_t limit, std::string& out) const {
  out.clear();
  Input in(stored);
  Stream(in, expected, [&](std::string_view piece) {
    if (piece.size() > limit - out.size()) FailDamaged("more than the expected {} bytes", limit);
    out.append(piece);
    return true;
  });
}

const Codec* FindCodec(std::string_view class_name) {
  const KnownCodec* known = FindKnown(class_name);
  return known != nullptr && known->get != nullptr ? &known->get() : nullptr;
}

std::string_view RemedyForCodec(std::string_view class_name) {
  return FindKnown(class_name) != nullptr
             ? "build seqfs with -DSEQFS_LZO=ON, which is off because of the licence of liblzo2"
             : "have Hadoop rewrite the file with another";
}

std::string CodecClassOf(std::string_view name) {
  const std::string typed(name);
  for (const KnownCodec& known : kCodecs) {
    std::string class_name(known.class_name);
    if (absl::EqualsIgnoreCase(typed, std::string(known.name)) ||
        absl::EndsWithIgnoreCase("." + class_name, "." + typed + "Codec") ||
        absl::EndsWithIgnoreCase("." + class_name, "." + typed)) {
      if (known.get == nullptr)
        Fail(ENOTSUP, "no {} here; {}", known.name, RemedyForCodec(class_name));
      return class_name;
    }
  }
  Fail(EINVAL, "unknown codec '{}'; choose snappy, lz4, zlib, gzip, bzip2 or zstd", name);
}

std::string_view CodecNameOf(std::string_view class_name) {
  const KnownCodec* known = FindKnown(class_name);
  return known != nullptr ? known->name : class_name;
}

}  // namespace seqfs
