#pragma once

#include <absl/functional/function_ref.h>

#include <memory>
#include <string>
#include <string_view>

#include "container/codec_names.h"
#include "container/storage/input.h"

namespace seqfs {

// Compresses one stream that arrives in pieces. Output is appended to `out`.
class Encoder {
 public:
  virtual ~Encoder() = default;
  virtual void Write(std::string_view plain, std::string& out) = 0;
  virtual void Finish(std::string& out) = 0;
};

// Takes the next piece of decoded output. Returns false to stop decoding.
using PlainSink = absl::FunctionRef<bool(std::string_view)>;

// One of Hadoop's compression codecs. Thread-safe. Bad input throws DamageError.
class Codec {
 public:
  virtual ~Codec() = default;

  [[nodiscard]] virtual std::unique_ptr<Encoder> NewEncoder() const = 0;
  // Appends one complete stream to `out`.
  virtual void Encode(std::string_view plain, std::string& out) const;

  // Decodes all of `stored` in bounded memory. The first piece is about `first_piece` bytes, so
  // that a caller who wants only the start pays only for that.
  virtual void Stream(Input& stored, size_t first_piece, PlainSink sink) const = 0;
  // Replaces `out` with all of `stored`, decoded. More than `limit` bytes is damage. `expected` is
  // a guess at the size.
  virtual void Decode(std::string_view stored, size_t expected, size_t limit,
                      std::string& out) const;
};

// Null if the class is not supported.
const Codec* FindCodec(std::string_view class_name);
// What a user can do about such a class.
std::string_view RemedyForCodec(std::string_view class_name);

constexpr std::string_view kDefaultCodecClass = "org.apache.hadoop.io.compress.DefaultCodec";

const Codec& ZlibCodec();
const Codec& GzipCodec();
const Codec& Bzip2Codec();
const Codec& SnappyCodec();
const Codec& Lz4Codec();
const Codec& ZstdCodec();
const Codec& LzoCodec();

}  // namespace seqfs
