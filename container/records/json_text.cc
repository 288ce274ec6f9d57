#include "container/records/json_text.h"

#include <algorithm>

#include "container/records/java_text.h"

namespace seqfs {
namespace {

constexpr uint8_t kLeadOfHighControls = 0xc2;  // U+0080 to U+009F are controls too.

bool MayNeedEscape(uint8_t byte) {
  return byte < 0x20 || byte == '"' || byte == '\\' || byte == 0x7f || byte == kLeadOfHighControls;
}

void AppendEscaped(std::string& out, std::string_view text) {
  constexpr std::string_view kNamed = "\"\\\n\r\t";
  constexpr std::string_view kNames = "\"\\nrt";
  while (true) {
    const size_t plain = std::ranges::find_if(text, MayNeedEscape) - text.begin();
    out.append(text.data(), plain);
    if (plain == text.size()) return;
    const size_t size = static_cast<uint8_t>(text[plain]) == kLeadOfHighControls ? 2 : 1;
    const char last = text[plain + size - 1];
    if (static_cast<uint8_t>(last) >= 0xa0) {
      out.append(text.substr(plain, size));
    } else if (const size_t named = kNamed.find(last); named != std::string_view::npos) {
      out += {'\\', kNames[named]};
    } else {
      AppendHex(out.append("\\u00"), {&last, 1}, false);
    }
    text.remove_prefix(plain + size);
  }
}

}  // namespace

bool AppendJsonString(std::string& out, std::string_view bytes) {
  const bool is_valid = ValidUtf8Length(bytes) == bytes.size();
  std::string repaired;
  if (!is_valid) AppendRepairedUtf8(repaired, bytes);
  out.push_back('"');
  AppendEscaped(out, is_valid ? bytes : repaired);
  out.push_back('"');
  return is_valid;
}

}  // namespace seqfs
