#pragma once

// How keys become paths and paths become keys. docs/names.md has the rules.

#include <optional>
#include <string>
#include <string_view>

#include "container/format/writable.h"
#include "container/node.h"

namespace seqfs {

struct KeyPath {
  std::string path;  // Empty if the record has to be named by its number.
  bool ends_in_slash = false;
  bool is_too_deep = false;  // The last name stands for several components.
  bool is_exact = false;     // The path spells the key as it is, with nothing dropped or made up.
};

KeyPath PathOfKey(const Writable& key_class, std::string_view key);

// The serialized key for a file at `path`, if the class has one.
std::optional<std::string> KeyOfPath(const Writable& key_class, std::string_view path);

// The name for the `number`th record that wants `name`.
std::string NumberedName(std::string_view name, uint64_t number);

// The name that `name` is a numbered form of, if it has that form and was not cut.
std::optional<std::string> UnnumberedName(std::string_view name);

// What all numbered forms of `name` start with, also those that were cut or numbered again.
std::string_view NumberedPrefix(std::string_view name);

// Whether `name` could be the result of escaping or cutting a key's component.
bool MayBeEscapedOrCut(std::string_view name);

// Whether `name` could be made up by these rules, rather than stand in a key as it is.
bool MayBeMadeUp(std::string_view name);

}  // namespace seqfs
