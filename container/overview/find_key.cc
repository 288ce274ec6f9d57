// Finding a record by its key, among the names that it may have been given.

#include <absl/strings/ascii.h>

#include <algorithm>
#include <tuple>

#include "container/core/core.h"
#include "container/info.h"
#include "container/naming/names.h"
#include "container/walk.h"

namespace seqfs {
namespace {

// A record's part and its place there. Parts have their ids in the order of their records.
using Position = std::tuple<uint64_t, uint64_t, uint32_t>;

// Gives the position of the stored record that has the name, if it has exactly that key.
std::optional<Position> PositionIfKeyed(const Snapshot& base, std::string_view key,
                                        const Entry& entry) {
  if (!entry.record) return std::nullopt;
  const Record& record = *entry.record;
  if (KeyOfPath(base.PartOf(record.part)->format().key, key) != record.key) return std::nullopt;
  return Position(record.part, record.unit.offset, record.index);
}

// The names of the records with `key` that could not have the path that it asks for, first record
// first. Without such a path, a record is named by its number.
std::vector<std::string> DisplacedPaths(const Snapshot& base, std::string_view key,
                                        std::string_view wanted) {
  const std::string_view directory = DirectoryOf(wanted);
  // Listing a large directory through an index takes a scan. But nothing has been removed from
  // such a container, so if any record was displaced, the first numbered name is taken.
  if (base.source() == Snapshot::Source::kIndex &&
      (wanted.empty() || !base.Find(directory, NumberedName(NameOf(wanted), 2)))) {
    return {};
  }
  const std::string_view prefix = NumberedPrefix(NameOf(wanted));
  std::vector<std::pair<Position, std::string>> found;
  base.List(directory, wanted.empty() ? "/" : prefix, [&](std::string_view name, Entry& entry) {
    if (wanted.empty() ? !absl::ascii_isdigit(name[0]) : !name.starts_with(prefix)) return false;
    if (const auto position = PositionIfKeyed(base, key, entry)) {
      found.emplace_back(*position, JoinPath(directory, name));
    }
    return true;
  });
  std::sort(found.begin(), found.end());
  std::vector<std::string> paths;
  paths.reserve(found.size());
  for (auto& record : found) paths.push_back(std::move(record.second));
  return paths;
}

}  // namespace

std::optional<HeldNode> FindKey(Container& container, std::string_view key) {
  const Writable key_class = Core::Of(container).reader().snapshot()->key_class();
  const auto serialized = KeyOfPath(key_class, key);
  if (!serialized) return std::nullopt;
  // The name may have been removed, or given to a new file, since the record was stored.
  const auto find_if_keyed = [&](const std::string& path) -> std::optional<HeldNode> {
    auto node = FindPath(container, path);
    if (!node || KeyBehind(container, path, node->attributes()) != key) return std::nullopt;
    return node;
  };
  const std::string wanted = PathOfKey(key_class, *serialized).path;
  if (auto node = find_if_keyed(wanted)) return node;
  for (const std::string& path : Core::Of(container).Read(
           [&](Tree& tree) { return DisplacedPaths(tree.snapshot(), key, wanted); })) {
    if (auto node = find_if_keyed(path)) return node;
  }
  return std::nullopt;
}

}  // namespace seqfs
