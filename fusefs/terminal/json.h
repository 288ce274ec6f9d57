#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace seqfs {

using Json = nlohmann::ordered_json;

// Sets a member to untrusted text. JSON cannot hold invalid UTF-8: that is escaped as \xNN, and the
// exact bytes go into the member NAME_hex.
void SetText(Json& object, const std::string& name, std::string_view text);

// On one line, unless `indent` is given.
std::string FormatJson(const Json& value, int indent = -1);

}  // namespace seqfs
