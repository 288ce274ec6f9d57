#pragma once

// A location is how users name a container: a local path, or a URL.

#include <optional>
#include <string>
#include <string_view>

#include "container/base/attributes.h"

namespace seqfs {

bool IsUrl(std::string_view location);

// Returns the location in a form that is safe to show: without a URL's user, password and query.
std::string WithoutSecrets(std::string_view location);

// Throws Error(EROFS) for a URL.
void RequireLocal(std::string_view location);

// Returns a local path as Container::path() would give it: absolute, with no symbolic links and no
// trailing slash. The path need not exist.
std::string ResolveLocalPath(const std::string& path);

// Returns what is at a local path, following symbolic links, or nothing if the path is vacant.
std::optional<Attributes> StatLocalPath(const std::string& path);

// Whether a local folder holds the hidden folder in which seqfs keeps a container's own files.
bool HasHiddenFolder(const std::string& folder);

// Returns advice on what to do about damage, as a clause that can end a message.
std::string HowToRepair(std::string_view location);

}  // namespace seqfs
