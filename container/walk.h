#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "container/container.h"

namespace seqfs {

struct Walked {
  std::string path;
  Attributes attributes{};
  std::string target{};                   // Of a symbolic link.
  std::pair<uint64_t, uint64_t> place{};  // As in Listed.
};

// Unlike a ListVisitor, it may call the container.
using WalkVisitor = std::function<void(const Walked&)>;

enum class Depth { kChildren, kAll };

// Visits what is below the directory at `path` in byte order, a directory before its contents, and
// in bounded memory. If `path` is no directory, visits only that. Throws if it is missing.
void WalkTree(Container& container, std::string_view path, Depth depth, const WalkVisitor& visit);

// The file, or the directory, that shows the first record with exactly this key, whatever name that
// record has been given. `key` is a string's bytes, or a number in decimal.
std::optional<HeldNode> FindKey(Container& container, std::string_view key);

[[noreturn]] void FailNotInContainer(std::string_view path);

// Without empty and "." components, as WalkTree gives paths.
std::string NormalPath(std::string_view path);

}  // namespace seqfs
