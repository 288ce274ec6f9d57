#include "container/pack/name_decoder.h"

#include <cstdint>
#include <tuple>

#include "container/base/fail.h"
#include "container/pack.h"

namespace seqfs {

NameDecoder::NameDecoder(const std::string& encoding)
    : converter_(iconv_open("UTF-8", encoding.c_str())) {
  if (reinterpret_cast<intptr_t>(converter_) == -1) {
    Fail(EINVAL, "{}: no such encoding; 'iconv -l' lists them", encoding);
  }
}

std::optional<std::string> NameDecoder::Decode(std::string name) {
  constexpr size_t kMostGrowth = 12;  // In TSCII one byte can stand for four characters.
  constexpr size_t kFailed = SIZE_MAX;
  std::string decoded(kMostGrowth * name.size(), '\0');
  char* in = name.data();
  char* out = decoded.data();
  size_t in_left = name.size();
  size_t out_left = decoded.size();
  const bool is_valid = iconv(converter_, &in, &in_left, &out, &out_left) != kFailed;
  // This gives a character that was held back in case an accent followed, and resets the state.
  if (iconv(converter_, nullptr, nullptr, &out, &out_left) == kFailed || !is_valid) {
    return std::nullopt;
  }
  return decoded.substr(0, decoded.size() - out_left);
}

void CheckZipEncoding(const std::string& encoding) {
  if (encoding != kRawEncoding) std::ignore = NameDecoder(encoding);
}

}  // namespace seqfs
