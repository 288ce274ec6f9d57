#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace seqfs {

// Keeps the directories on the way to the last one open, so that going to a nearby one is cheap.
template <class Handle>
class DirectoryTrail {
 public:
  // Opens the directory at `path`, a child of `parent`. Throws if it cannot.
  using Enter = std::function<Handle(const Handle& parent, std::string_view path)>;

  DirectoryTrail(Handle root, Enter enter) : enter_(std::move(enter)) {
    steps_.push_back({0, std::move(root)});
  }

  // `path` is normal. The result lasts until the next call.
  const Handle& Open(std::string_view path) {
    while (!Leads(steps_.back().end, path)) steps_.pop_back();
    path_ = path;
    while (steps_.back().end < path.size()) {
      const size_t end = std::min(path.find('/', steps_.back().end + 1), path.size());
      steps_.push_back({end, enter_(steps_.back().handle, path.substr(0, end))});
    }
    return steps_.back().handle;
  }

 private:
  struct Step {
    size_t end;  // Of its path, within path_.
    Handle handle;
  };

  [[nodiscard]] bool Leads(size_t end, std::string_view path) const {
    return end == 0 || (path.starts_with(std::string_view(path_).substr(0, end)) &&
                        (path.size() == end || path[end] == '/'));
  }

  Enter enter_;
  std::string path_;
  std::vector<Step> steps_;
};

}  // namespace seqfs
