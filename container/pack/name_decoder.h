#pragma once

#include <iconv.h>

#include <optional>
#include <string>

namespace seqfs {

// Turns names in some encoding into UTF-8, without normalising them. For one thread.
class NameDecoder {
 public:
  // Throws if iconv does not know the encoding.
  explicit NameDecoder(const std::string& encoding);
  NameDecoder(const NameDecoder&) = delete;
  NameDecoder& operator=(const NameDecoder&) = delete;
  ~NameDecoder() { iconv_close(converter_); }

  // Empty if `name` is not text in that encoding.
  std::optional<std::string> Decode(std::string name);

 private:
  iconv_t converter_;
};

}  // namespace seqfs
