#include "container/parts/large_values.h"

#include <algorithm>

#include "container/base/fail.h"

namespace seqfs {

size_t LargeValues::ReadAt(const File& part, uint64_t offset, std::span<char> out) {
  if (unit_.codec == nullptr) return Excerpt(part, unit_.stored).ReadAt(offset, out);
  if (const auto* framed = dynamic_cast<const FramedCodec*>(unit_.codec)) {
    return ReadChunks(*framed, part, offset, out);
  }
  return Decoded(part)->ReadAt(offset, out);
}

uint64_t LargeValues::Cost() const {
  return sizeof(LargeValues) + unit_.content_size / FramedCodec::kChunkSize * sizeof(Chunk);
}

std::optional<LargeValues::Chunk> LargeValues::ChunkAt(const FramedCodec& codec, const File& part,
                                                       uint64_t offset) {
  constexpr size_t kChunkHeadSize = 16;
  const std::lock_guard lock(mutex_);
  while (next_plain_ <= offset) {
    Input in(part, {next_stored_, unit_.stored.end() - next_stored_}, kChunkHeadSize);
    uint64_t owed = owed_;
    const auto decoded = std::make_shared<std::string>();
    const auto chunk = codec.NextChunk(in, owed, *decoded);
    if (!chunk) return std::nullopt;
    // A chunk that had to be decoded to learn its size is kept if it is likely to be read next.
    if (!decoded->empty() && next_plain_ + decoded->size() + kMiB > offset) {
      cache_.Insert({cache_owner_, next_plain_, 0}, decoded, decoded->capacity());
    }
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
    const Cache::Key key{cache_owner_, chunk->plain_offset, 0};
    auto plain = cache_.Find<std::string>(key);
    const bool reaches_end = size - skip <= out.size() - done;
    if (!plain && skip == 0 && reaches_end) {
      decode(*chunk, out.subspan(done, size));
      done += size;
      continue;
    }
    if (!plain) {
      plain = std::make_shared<std::string>(size, '\0');
      decode(*chunk, *plain);
      if (!reaches_end) cache_.Insert(key, plain, size);
    } else if (reaches_end) {
      cache_.Erase(key);  // Otherwise one large file would push all else out of the cache.
    }
    done += plain->copy(&out[done], out.size() - done, skip);
  }
  return done;
}

std::shared_ptr<const File> LargeValues::Decoded(const File& part) {
  const std::lock_guard lock(mutex_);
  if (auto found = decoded_units_.Find(unit_.key)) return found;
  if (!decoding_damage_.empty()) throw DamageError(decoding_damage_);
  try {
    return decoded_units_.AddLarge(unit_.key, unit_.content_size, [&](SlottedBytes& out) {
      uint64_t size = 0;
      Input stored(part, unit_.stored, 256 * kKiB);
      unit_.codec->Stream(stored, kMiB, [&](std::string_view piece) {
        size += piece.size();
        if (size > unit_.limit) FailDamaged("more than the expected {} bytes", unit_.limit);
        out.Append(piece);
        return true;
      });
    });
  } catch (const DamageError& error) {
    decoding_damage_ = error.what();
    throw;
  }
}

}  // namespace seqfs
