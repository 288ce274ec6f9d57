#include "container/codec/stream_codec.h"

#include <algorithm>

#include "container/base/fail.h"

namespace seqfs {
namespace {

constexpr size_t kPieceSize = 64 * kKiB;

class PumpEncoder final : public Encoder {
 public:
  explicit PumpEncoder(std::unique_ptr<Pump> pump) : pump_(std::move(pump)) {}

  void Write(std::string_view plain, std::string& out) override {
    while (!plain.empty()) Step(plain, out, false);
  }
  void Finish(std::string& out) override {
    std::string_view nothing;
    while (!Step(nothing, out, true)) {
    }
  }

 private:
  bool Step(std::string_view& plain, std::string& out, bool finish) {
    std::span<char> room(piece_);
    const bool ended = pump_->Step(plain, room, finish);
    out.append(piece_.data(), piece_.size() - room.size());
    return ended;
  }

  std::unique_ptr<Pump> pump_;
  std::string piece_ = std::string(kPieceSize, '\0');
};

}  // namespace

std::unique_ptr<Encoder> StreamCodec::NewEncoder() const {
  return std::make_unique<PumpEncoder>(NewCompressor());
}

void StreamCodec::Stream(Input& stored, size_t first_piece, PlainSink sink) const {
  const auto pump = NewDecompressor();
  std::string piece(std::clamp<size_t>(first_piece, 1, kPieceSize), '\0');
  for (bool ended = true; !ended || !stored.AtEnd();) {
    std::string_view in = stored.Peek(1);
    const size_t offered = in.size();
    std::span<char> room(piece);
    ended = pump->Step(in, room, false);
    stored.Skip(offered - in.size());
    const size_t made = piece.size() - room.size();
    if (made == 0 && in.size() == offered && !ended) FailDamaged("compressed data is cut short");
    if (made > 0 && !sink({piece.data(), made})) return;
    if (room.empty()) piece.resize(std::min(8 * piece.size(), kPieceSize));
  }
}

}  // namespace seqfs
