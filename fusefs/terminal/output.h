#pragma once

// Standard output, which carries data only.

#include <string>
#include <string_view>

namespace seqfs {

// Throws if the bytes cannot be written, and ends the program quietly if the reader has gone.
void Print(std::string_view bytes);
void FlushOutput();

bool OutputIsTerminal();
// Untrusted text as it may be printed: escaped on a terminal, and exact in a pipe.
std::string ForOutput(std::string_view text);

}  // namespace seqfs
