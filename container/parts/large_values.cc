#include "container/parts/large_values.h"

#include <algorithm>

#include "container/base/fail.h"

namespace seqfs {

size_t LargeValues::ReadAt(const File& part, uint64_t offset, std::span<char> out) {
  if (codec_ == nullptr) {
    out = out.first(std::min<uint64_t>(out.size(), stored_.size - std::min(offset, stored_.size)));
    return part.ReadAt(stored_.offset + offset, out);
  }
  if (const auto* framed = dynamic_cast<const FramedCodec*>(codec_)) {
    return ReadChunks(*framed, part, offset, out);
  }
  return Decoded(part).ReadAt(offset, out);
}

std::optional<LargeValues::Chunk> LargeValues::ChunkAt(const FramedCodec& codec, const File& part,
                                                       uint64_t offset) {
  constexpr size_t kChunkHeadSize = 16;
  const std::lock_guard lock(mutex_);
  while (next_plain_ <= offset) {
    Input in(part, {next_stored_, stored_.end() - next_stored_}, kChunkHeadSize);
    uint64_t owed = owed_;
    const auto decoded = std::make_shared<std::string>();
    const auto chunk = codec.NextChunk(in, owed, *decoded);
    if (!chunk) return std::nullopt;
    if (!decoded->empty()) recent_chunks_.Insert({next_plain_, 0, 0}, decoded, decoded->capacity());
    if (chunk->plain_size > 0) chunks_.push_back({next_plain_, *chunk});
    next_plain_ += chunk->plain_size;
    next_stored_ = in.position();
    owed_ = owed;
  }
  return *--std::partition_point(chunks_.begin(), chunks_.end(),
                                 [&](const Chunk& chunk) { return chunk.plain_offset <= offset; });
}

size_t LargeValues::ReadChunks(const FramedCodec& codec, const File& part, uint64_t offset,
                               std::span<char> out) {
  thread_local std::string stored;
  const auto decode = [&](const Chunk& chunk, std::span<char> plain) {
    stored.resize(chunk.place.stored.size);
    part.ReadExactly(chunk.place.stored.offset, stored);
    codec.DecodeChunk(stored, plain);
  };
  size_t done = 0;
  while (done < out.size()) {
    const auto chunk = ChunkAt(codec, part, offset + done);
    if (!chunk) break;
    const size_t skip = offset + done - chunk->plain_offset;
    const size_t size = chunk->place.plain_size;
    const Cache::Key key{chunk->plain_offset, 0, 0};
    auto plain = recent_chunks_.Find<std::string>(key);
    if (!plain && skip == 0 && size <= out.size() - done) {
      decode(*chunk, out.subspan(done, size));
      done += size;
      continue;
    }
    if (!plain) {
      plain = std::make_shared<std::string>(size, '\0');
      decode(*chunk, *plain);
      recent_chunks_.Insert(key, plain, size);
    }
    done += plain->copy(&out[done], out.size() - done, skip);
  }
  return done;
}

const File& LargeValues::Decoded(const File& part) {
  const std::lock_guard lock(mutex_);
  if (decoded_) return *decoded_;
  if (!decoding_damage_.empty()) throw DamageError(decoding_damage_);
  const auto file = TemporaryFile();
  uint64_t size = 0;
  try {
    Input stored(part, stored_, 256 * kKiB);
    codec_->Stream(stored, kMiB, [&](std::string_view piece) {
      if (piece.size() > limit_ - size) FailDamaged("more than the expected {} bytes", limit_);
      // Zeros stay holes, so that a small file cannot fill the disk with them.
      if (piece[0] != '\0' || piece.substr(1) != piece.substr(0, piece.size() - 1)) {
        file->WriteAt(size, piece);
      }
      size += piece.size();
      return true;
    });
  } catch (const DamageError& error) {
    decoding_damage_ = error.what();
    throw;
  }
  file->Truncate(size);
  decoded_ = file;
  return *decoded_;
}

}  // namespace seqfs
