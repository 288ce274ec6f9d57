#pragma once

#include <string>
#include <string_view>

namespace seqfs {

// Whether `bytes` is valid UTF-8 without control characters.
bool IsPrintable(std::string_view bytes);

// Writes each byte that is not part of a printable character as \xNN, so that it is safe on a
// terminal, in a log and in JSON.
std::string EscapeUnprintable(std::string_view bytes);

}  // namespace seqfs
