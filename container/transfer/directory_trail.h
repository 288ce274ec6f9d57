#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace seqfs {

// Keeps the directories on the way to the last one open, so that going to a nearby one is cheap.
template <class Handle>
class DirectoryTrail {
 public:
  // Opens the directory at `path`, a child of `parent`. Throws if it cannot.
  using Enter = std::function<Handle(const Handle& parent, std::string_view path)>;

  // Besides the root, only the deepest `max_open` directories stay open.
  DirectoryTrail(Handle root, Enter enter, size_t max_open = SIZE_MAX)
      : root_(std::move(root)), enter_(std::move(enter)), max_open_(max_open) {}

  // `path` is normal. The result lasts until the next call.
  const Handle& Open(std::string_view path) {
    while (!steps_.empty() && !Leads(steps_.back().end, path)) steps_.pop_back();
    path_ = path;
    for (size_t end = steps_.empty() ? 0 : steps_.back().end; end < path.size();) {
      end = std::min(path.find('/', end + 1), path.size());
      steps_.push_back({end, enter_(Deepest(), path.substr(0, end))});
      if (steps_.size() > max_open_) steps_.pop_front();
    }
    return Deepest();
  }

 private:
  struct Step {
    size_t end;  // Of its path, within path_.
    Handle handle;
  };

  [[nodiscard]] const Handle& Deepest() const {
    return steps_.empty() ? root_ : steps_.back().handle;
  }

  [[nodiscard]] bool Leads(size_t end, std::string_view path) const {
    return path.starts_with(std::string_view(path_).substr(0, end)) &&
           (path.size() == end || path[end] == '/');
  }

  Handle root_;
  Enter enter_;
  size_t max_open_;
  std::string path_;
  std::deque<Step> steps_;
};

}  // namespace seqfs
