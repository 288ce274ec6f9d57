#include "container/walk.h"

#include <vector>

#include "container/base/fail.h"
#include "container/base/path.h"
#include "container/storage/location.h"

namespace seqfs {
namespace {

constexpr size_t kNamesAtATime = 1024;

// A directory that the walk is inside of.
struct Level {
  HeldNode directory;
  size_t path_size;
  std::vector<Walked> page{};  // Each has only its name for a path.
  size_t visited = 0;

  // Null at the directory's end.
  const Walked* Next(Container& container) {
    if (visited == page.size() && (page.empty() || page.size() == kNamesAtATime)) {
      const std::string after = page.empty() ? std::string() : page.back().path;
      page.clear();
      visited = 0;
      container.List(directory.id(), after, [&](const Listed& listed) {
        page.push_back({std::string(listed.name), listed.attributes, std::string(listed.target),
                        listed.place});
        return page.size() < kNamesAtATime;
      });
    }
    return visited < page.size() ? &page[visited++] : nullptr;
  }
};

// It does not recurse, since a tree may be deeper than the stack allows.
void WalkBelow(Container& container, HeldNode top, std::string path, Depth depth,
               const WalkVisitor& visit) {
  std::vector<Level> levels;
  levels.push_back({std::move(top), path.size()});
  while (!levels.empty()) {
    Level& level = levels.back();
    const Walked* next = level.Next(container);
    if (next == nullptr) {
      levels.pop_back();
      continue;
    }
    path.resize(level.path_size);
    path.append(path.empty() ? "" : "/").append(next->path);
    visit({path, next->attributes, next->target, next->place});
    if (depth != Depth::kAll || !next->attributes.IsDirectory()) continue;
    if (const auto child = container.Lookup(level.directory.id(), next->path)) {
      levels.push_back({{container, *child}, path.size()});
    }
  }
}

}  // namespace

void FailNotInContainer(std::string_view path) {
  Fail(ENOENT, "{}: not in the container; 'seqfs ls -R' shows what is", WithoutSecrets(path));
}

void WalkTree(Container& container, std::string_view path, Depth depth, const WalkVisitor& visit) {
  auto node = FindPath(container, path);
  if (!node) FailNotInContainer(path);
  const Attributes& attributes = node->attributes();
  if (attributes.IsDirectory()) {
    return WalkBelow(container, std::move(*node), NormalPath(path), depth, visit);
  }
  visit({NormalPath(path), attributes,
         attributes.IsSymlink() ? container.ReadLink(node->id()) : std::string()});
}

std::string NormalPath(std::string_view path) {
  std::string normal;
  while (!path.empty()) {
    const std::string_view name = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(name.size() + 1, path.size()));
    if (!name.empty() && name != ".") normal.append(normal.empty() ? "" : "/").append(name);
  }
  return normal;
}

}  // namespace seqfs
