#pragma once

#include <string>
#include <string_view>

namespace seqfs {

// Quotes `bytes`, with U+FFFD for invalid UTF-8, and with escapes for all that a terminal would act
// on. Returns whether they were valid. A JSON library would need a copy of every string.
bool AppendJsonString(std::string& out, std::string_view bytes);

}  // namespace seqfs
