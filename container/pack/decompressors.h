#pragma once

#include <memory>
#include <string_view>

#include "container/codec/stream_codec.h"

namespace seqfs {

// For the gzip, bzip2, xz, zstd or LZ4 stream that starts with `head`; null for anything else. It
// verifies the checksums that the stream has, and serves for that one stream.
std::unique_ptr<Pump> DecompressorFor(std::string_view head);

}  // namespace seqfs
