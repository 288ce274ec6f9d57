#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>

namespace seqfs {

// The one way that failures are reported. `code()` is the errno that a file operation returns.
class Error : public std::runtime_error {
 public:
  Error(int code, const std::string& message) : std::runtime_error(message), code_(code) {}
  [[nodiscard]] int code() const { return code_; }

 private:
  int code_;
};

// Stored bytes are not what the format or their checksum says. Other bytes may still be good.
class DamageError : public Error {
 public:
  explicit DamageError(const std::string& message) : Error(EIO, message) {}
};

}  // namespace seqfs
