#pragma once

#include <cerrno>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>

namespace seqfs {

// What has gone wrong, in the terms that a caller acts on.
enum class ErrorKind : uint8_t {
  kOther,      // The errno says it all, as for a missing file or a refused name.
  kDamage,     // Stored bytes are not what the format or their checksum says.
  kServer,     // A server has failed or misbehaved, which says nothing about the stored bytes.
  kNoSpace,    // The disk or the quota is full.
  kBusy,       // Another writer has the container.
  kStale,      // The container is no longer the one that was opened.
  kStaleNode,  // A refresh has found that the node's file was changed or removed.
  kCancelled,  // The caller has asked to stop.
};

// The one way that failures are reported. `code()` is the errno that a file operation returns.
class Error : public std::runtime_error {
 public:
  // The kind follows from the code.
  Error(int code, const std::string& message) : Error(KindOf(code), code, message) {}

  [[nodiscard]] ErrorKind kind() const { return kind_; }
  [[nodiscard]] int code() const { return code_; }

 protected:
  Error(ErrorKind kind, int code, const std::string& message)
      : std::runtime_error(message), kind_(kind), code_(code) {}

 private:
  static constexpr ErrorKind KindOf(int code) {
    switch (code) {
      case EREMOTEIO:
      case EREMCHG:  // The server no longer has the file that was opened.
        return ErrorKind::kServer;
      case ENOSPC:
      case EDQUOT:
        return ErrorKind::kNoSpace;
      case EBUSY:
        return ErrorKind::kBusy;
      case ESTALE:
        return ErrorKind::kStale;
      case EINTR:
        return ErrorKind::kCancelled;
      default:
        return ErrorKind::kOther;
    }
  }

  ErrorKind kind_;
  int code_;
};

// An Error of the kind kStaleNode.
class StaleNodeError : public Error {
 public:
  explicit StaleNodeError(const std::string& message)
      : Error(ErrorKind::kStaleNode, ESTALE, message) {}
};

// An Error of the kind kDamage. Other bytes of the same container may still be good.
class DamageError : public Error {
 public:
  explicit DamageError(const std::string& message) : Error(ErrorKind::kDamage, EIO, message) {}
};

// Takes the failure of one file, after which a call goes on with the others. It may be called from
// any thread, but from only one at a time, and it must not throw.
using FailureHandler = std::function<void(const Error&)>;

}  // namespace seqfs
