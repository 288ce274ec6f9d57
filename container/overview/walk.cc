#include "container/walk.h"

#include <vector>

#include "container/base/fail.h"
#include "container/base/path.h"
#include "container/storage/location.h"

namespace seqfs {
namespace {

constexpr size_t kNamesAtATime = 1024;

void WalkBelow(Container& container, NodeId directory, const std::string& path, Depth depth,
               const WalkVisitor& visit) {
  std::vector<Walked> page;
  do {
    const std::string after(page.empty() ? std::string_view() : NameOf(page.back().path));
    page.clear();
    container.List(directory, after, [&](const Listed& listed) {
      page.push_back({JoinPath(path, listed.name), listed.attributes, std::string(listed.target),
                      listed.place});
      return page.size() < kNamesAtATime;
    });
    for (const Walked& file : page) {
      visit(file);
      if (depth != Depth::kAll || !file.attributes.IsDirectory()) continue;
      if (const auto child = container.Lookup(directory, NameOf(file.path))) {
        WalkBelow(container, HeldNode(container, *child).id(), file.path, depth, visit);
      }
    }
  } while (page.size() == kNamesAtATime);
}

}  // namespace

void FailNotInContainer(std::string_view path) {
  Fail(ENOENT, "{}: not in the container; 'seqfs ls -R' shows what is", WithoutSecrets(path));
}

void WalkTree(Container& container, std::string_view path, Depth depth, const WalkVisitor& visit) {
  const auto node = FindPath(container, path);
  if (!node) FailNotInContainer(path);
  const Attributes& attributes = node->attributes();
  if (attributes.IsDirectory()) {
    return WalkBelow(container, node->id(), NormalPath(path), depth, visit);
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
