#pragma once

// Turning one key or value from text into its serialized form. What does not fit throws an Error.

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "container/records/record_type.h"

namespace seqfs {

// `text` is as RecordStyle::kPairs prints it. Replaces `out`.
void ParseField(const RecordType& type, std::string_view text, std::string& out);
// The same as RecordStyle::kValues prints it.
void ParseContent(const RecordType& type, std::string_view text, std::string& out);
// The same for the member `name` of a JSON line, and the one with its hex. Either may be null.
void ParseJsonField(const RecordType& type, std::string_view name, const nlohmann::json* member,
                    const nlohmann::json* hex, std::string& out);

}  // namespace seqfs
