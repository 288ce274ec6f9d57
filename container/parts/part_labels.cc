#include "container/parts/part_labels.h"

#include <fmt/format.h>

#include <charconv>

namespace seqfs {
namespace {

constexpr std::string_view kContainerLabel = "seqfs.container";
constexpr std::string_view kFolderDigestLabel = "seqfs.parts";
constexpr std::string_view kOwnPartPrefix = "part-";

uint64_t NumberIn(const Header& header, std::string_view label) {
  const std::string_view text = header.Find(label);
  uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, 16);
  return number;
}

void SetNumber(Header& header, std::string_view label, uint64_t number) {
  std::erase_if(header.metadata, [&](const auto& pair) { return pair.first == label; });
  if (number != 0) header.metadata.emplace_back(label, fmt::format("{:016x}", number));
}

}  // namespace

PartLabels PartLabels::Of(const Header& header) {
  return {NumberIn(header, kContainerLabel), NumberIn(header, kFolderDigestLabel)};
}

void SetLabels(Header& header, PartLabels labels) {
  SetNumber(header, kContainerLabel, labels.container);
  SetNumber(header, kFolderDigestLabel, labels.folder_digest);
  header.size = EncodeHeader(header).size();
}

bool IsOwnPartName(std::string_view name) {
  return name.starts_with(kOwnPartPrefix) && name.size() >= OwnPartName(0).size() &&
         name.find_first_not_of("0123456789", kOwnPartPrefix.size()) == std::string_view::npos;
}

std::string OwnPartName(uint64_t number) { return fmt::format("{}{:05}", kOwnPartPrefix, number); }

}  // namespace seqfs
