#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace seqfs {

// "812 B", "1.5 GiB".
std::string FormatSize(uint64_t bytes);

// Takes "4096", "1g", "1.5 GiB" and "64MB". As in Hadoop, all units are powers of 1024.
uint64_t ParseSize(std::string_view text);

}  // namespace seqfs
