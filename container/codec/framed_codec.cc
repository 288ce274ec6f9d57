#include "container/codec/framed_codec.h"

#include <algorithm>

#include "container/base/fail.h"
#include "container/base/pipeline.h"

namespace seqfs {
namespace {

// Frames simply follow one another, so the pieces are encoded on all cores.
class FramedEncoder final : public Encoder {
 public:
  explicit FramedEncoder(const FramedCodec& codec) : codec_(codec) {}

  void Write(std::string_view plain, std::string& out) override {
    if (plain.empty()) return;
    out_ = &out;
    pipeline_.Submit([this, piece = std::string(plain)] {
      std::string stored;
      stored.reserve(piece.size());
      codec_.Encode(piece, stored);
      return stored;
    });
    is_empty_ = false;
  }
  void Finish(std::string& out) override {
    out_ = &out;
    pipeline_.Drain();
    if (is_empty_) codec_.Encode({}, out);
  }

 private:
  const FramedCodec& codec_;
  bool is_empty_ = true;
  std::string* out_ = nullptr;  // Of the call under way.
  Pipeline<std::string> pipeline_{[this](const std::string& stored) { out_->append(stored); }};
};

}  // namespace

std::unique_ptr<Encoder> FramedCodec::NewEncoder() const {
  return std::make_unique<FramedEncoder>(*this);
}

void FramedCodec::Encode(std::string_view plain, std::string& out) const {
  thread_local std::string scratch(2 * kChunkSize + 64, '\0');
  if (plain.empty()) AppendU32(out, 0);
  for (size_t done = 0; done < plain.size(); done += kChunkSize) {
    const std::string_view chunk = plain.substr(done, kChunkSize);
    const size_t size = EncodeChunk(chunk, scratch);
    AppendU32(out, chunk.size());
    AppendU32(out, size);
    out.append(scratch.data(), size);
  }
}

std::optional<FramedCodec::Chunk> FramedCodec::NextChunk(Input& in, uint64_t& owed,
                                                         std::string& decoded) const {
  decoded.clear();
  if (owed == 0) {
    if (in.AtEnd()) return std::nullopt;
    owed = in.U32();
    if (owed == 0) return std::nullopt;
  }
  const uint32_t stored_size = in.U32();
  in.Require(stored_size);
  if (stored_size > kMaxChunkSize) FailDamaged("a compressed chunk of {} bytes", stored_size);
  const size_t most = std::min<uint64_t>(owed, kMaxChunkSize);
  const Chunk chunk{{in.position(), stored_size}, PlainSize(in, stored_size, most, decoded)};
  if (chunk.plain_size > most) FailDamaged("a compressed chunk does not fit its frame");
  owed -= chunk.plain_size;
  in.Skip(stored_size);
  return chunk;
}

void FramedCodec::Stream(Input& stored, size_t /*first_piece*/, PlainSink sink) const {
  std::string plain;
  uint64_t owed = 0;
  while (const auto chunk = NextChunk(stored, owed, plain)) {
    if (plain.empty()) {
      plain.resize(chunk->plain_size);
      stored.Seek(chunk->stored.offset);
      DecodeChunk(stored.Take(chunk->stored.size), plain);
    }
    if (!sink(plain)) return;
  }
}

void FramedCodec::Decode(std::string_view stored, size_t expected, size_t limit,
                         std::string& out) const {
  out.clear();
  out.reserve(expected);
  Input in(stored);
  uint64_t owed = 0;
  std::string decoded;
  while (const auto chunk = NextChunk(in, owed, decoded)) {
    const size_t done = out.size();
    if (chunk->plain_size > limit - done) FailDamaged("more than the expected {} bytes", limit);
    out.append(decoded);
    if (!decoded.empty()) continue;
    out.resize_and_overwrite(done + chunk->plain_size, [](char*, size_t size) { return size; });
    DecodeChunk(stored.substr(chunk->stored.offset, chunk->stored.size),
                std::span(out).subspan(done));
  }
}

}  // namespace seqfs
