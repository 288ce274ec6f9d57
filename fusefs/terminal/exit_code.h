#pragma once

namespace seqfs {

// Documented in the man page. A number is never given another meaning.
enum class ExitCode {
  kSuccess = 0,
  kFailure = 1,
  kUsage = 2,
  kDamaged = 3,
  kUncommitted = 4,
  kBusy = 5,
};

}  // namespace seqfs
