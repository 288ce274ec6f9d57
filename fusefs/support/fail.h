#pragma once

// Short ways for the program to throw an Error.

#include <fmt/format.h>

#include <string_view>
#include <system_error>
#include <utility>

#include "container/base/error.h"

namespace seqfs {
// The library has private helpers of the same names, which the linker must not take these for.
inline namespace program {

template <class... Args>
[[noreturn]] void Fail(int code, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(code, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void FailDamaged(fmt::format_string<Args...> format, Args&&... args) {
  throw DamageError(fmt::format(format, std::forward<Args>(args)...));
}

// Reports an errno in the system's words: "PATH: cannot ACTION: REASON".
[[noreturn]] inline void FailSystem(std::string_view path, std::string_view action,
                                    int code = errno) {
  Fail(code, "{}: cannot {}: {}", path, action, std::generic_category().message(code));
}

}  // namespace program
}  // namespace seqfs
