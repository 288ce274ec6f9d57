#pragma once

// Text as Java makes it from numbers and bytes.

#include <cstdint>
#include <string>
#include <string_view>

namespace seqfs {

void AppendInteger(std::string& out, int64_t number);
// As Float.toString and Double.toString do since Java 19.
void AppendJavaFloat(std::string& out, float number);
void AppendJavaFloat(std::string& out, double number);
// Two digits for each byte, with a space between the bytes if `is_spaced`.
void AppendHex(std::string& out, std::string_view bytes, bool is_spaced);
// The same into room for two or three characters a byte. Returns the end.
char* WriteHex(char* out, std::string_view bytes, bool is_spaced);

// The length of the longest start of `bytes` that is valid UTF-8.
size_t ValidUtf8Length(std::string_view bytes);
// Puts U+FFFD in place of invalid UTF-8, just as often as Java's decoder does.
void AppendRepairedUtf8(std::string& out, std::string_view bytes);
// Converts what the class UTF8 stores, in which each half of a surrogate pair is encoded by itself.
// A lone half becomes '?', and other bytes stay.
std::string FromModifiedUtf8(std::string_view bytes);
// One UTF-16 code unit.
std::string FromJavaChar(uint16_t unit);

// Bytes that compare as String.compareTo compares valid UTF-8.
std::string Utf16SortKey(std::string_view text);

}  // namespace seqfs
