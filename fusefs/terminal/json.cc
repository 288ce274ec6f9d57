#include "fusefs/terminal/json.h"

#include <absl/strings/escaping.h>

#include "container/base/text.h"
#include "fusefs/terminal/output.h"

namespace seqfs {
namespace {

bool IsUtf8(std::string_view text) {
  const auto dump = [&](auto handler) { return Json(text).dump(-1, ' ', false, handler); };
  return IsPrintable(text) ||
         dump(Json::error_handler_t::ignore) == dump(Json::error_handler_t::replace);
}

}  // namespace

void SetText(Json& object, const std::string& name, std::string_view text) {
  if (IsUtf8(text)) {
    object[name] = text;
  } else {
    object[name] = EscapeUnprintable(text);
    object[name + "_hex"] = absl::BytesToHexString(std::string(text));
  }
}

std::string FormatJson(const Json& value, int indent) {
  // Some control characters are outside ASCII.
  return value.dump(indent, ' ', OutputIsTerminal());
}

}  // namespace seqfs
