#include "fusefs/terminal/sizes.h"

#include <absl/strings/ascii.h>

#include <charconv>
#include <cmath>

#include "fusefs/support/fail.h"

namespace seqfs {
namespace {

constexpr std::string_view kUnits = "KMGT";

}  // namespace

std::string FormatSize(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  double amount = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return fmt::format("{:.1f} {}iB", amount, kUnits[unit]);
}

uint64_t ParseSize(std::string_view text) {
  const char* end = text.data() + text.size();
  double amount = -1;
  const char* rest = std::from_chars(text.data(), end, amount).ptr;
  std::string unit = absl::AsciiStrToUpper(absl::StripAsciiWhitespace(std::string(rest, end)));
  if (const size_t power = unit.empty() ? kUnits.npos : kUnits.find(unit[0]);
      power != kUnits.npos) {
    amount *= std::pow(1024.0, static_cast<double>(power + 1));
    unit.erase(0, unit.substr(1).starts_with('I') ? 2 : 1);
  }
  if (!(amount >= 0 && amount < 0x1p62) || !(unit.empty() || unit == "B")) {
    Fail(EINVAL, "'{}' is not a size; write it as in 4096, 64m or 1.5GiB", text);
  }
  return static_cast<uint64_t>(amount);
}

}  // namespace seqfs
