#include <algorithm>
#include <map>

#include "container/base/error.h"
#include "container/base/path.h"
#include "container/format/crc_sidecar.h"
#include "container/store/intent.h"

namespace seqfs {
namespace {

using StepKind = Intent::Step::Kind;

// The first `offset` bytes of one file, then all of another.
class JoinedFile final : public File {
 public:
  JoinedFile(std::shared_ptr<File> head, uint64_t offset, std::shared_ptr<File> tail)
      : head_(std::move(head)), offset_(offset), tail_(std::move(tail)) {}

  [[nodiscard]] uint64_t Size() const override { return offset_ + tail_->Size(); }

  size_t ReadAt(uint64_t offset, std::span<char> out) const override {
    if (offset >= offset_) return tail_->ReadAt(offset - offset_, out);
    const size_t wanted = std::min<uint64_t>(out.size(), offset_ - offset);
    const size_t got = head_->ReadAt(offset, out.first(wanted));
    return got < wanted ? got : got + tail_->ReadAt(0, out.subspan(wanted));
  }

 private:
  std::shared_ptr<File> head_;
  uint64_t offset_;
  std::shared_ptr<File> tail_;
};

// What a step that is not done yet will do to a path.
struct Effect {
  StepKind kind;
  std::string from;
  uint64_t offset;  // Of an append.
};

// What `use` makes of a step's source. Empty if the step is done, which its writer may be doing
// now.
auto UseIfStaged(Storage& disk, const std::optional<Effect>& step, auto use)
    -> std::optional<decltype(use())> {
  if (!step || !disk.Stat(step->from)) return std::nullopt;
  try {
    auto result = use();
    if (disk.Stat(step->from)) return result;
  } catch (const Error&) {
    if (disk.Stat(step->from)) throw;
  }
  return std::nullopt;
}

class Preview final : public Storage {
 public:
  Preview(const Layout& layout, const Intent& intent) : disk_(layout.storage) {
    for (const auto& phase : intent.phases) {
      for (const Intent::Step& step : phase) {
        const std::string target = PathOfIntentPath(layout, step.target);
        if (step.kind == StepKind::kDropSidecar) {
          last_steps_[SidecarPath(target)] = {StepKind::kRemove, {}, 0};
        } else if (!step.is_done) {
          last_steps_[target] = {step.kind, PathOfIntentPath(layout, step.hidden),
                                 step.kind == StepKind::kAppend ? step.before.value().length : 0};
        }
      }
    }
    if (layout.shape == Shape::kFolder)
      last_steps_[layout.MarkerPath()] = {StepKind::kRemove, {}, 0};
  }

  std::string Resolve(const std::string& path) override { return disk_->Resolve(path); }
  [[nodiscard]] bool IsRemote() const override { return disk_->IsRemote(); }
  Space SpaceAt(const std::string& path) override { return disk_->SpaceAt(path); }

  std::optional<Attributes> Stat(const std::string& path) override {
    const auto step = StepFor(path);
    if (step && step->kind == StepKind::kRemove) return std::nullopt;
    auto staged = step ? disk_->Stat(step->from) : std::nullopt;
    if (!staged) return disk_->Stat(path);
    staged->size += step->offset;
    return staged;
  }

  std::vector<DirectoryEntry> List(const std::string& directory) override {
    const auto step = StepFor(directory);
    std::map<std::string, bool> names;
    const auto staged = UseIfStaged(*disk_, step, [&] { return disk_->List(step->from); });
    for (const auto& entry : staged ? *staged : disk_->List(directory)) names[entry.name];
    for (auto next = last_steps_.upper_bound(directory + '/');
         next != last_steps_.end() && next->first.starts_with(directory + '/'); ++next) {
      if (DirectoryOf(next->first) == directory) names[std::string(NameOf(next->first))];
    }
    std::vector<DirectoryEntry> entries;
    for (const auto& name : names) {
      if (const auto found = Stat(JoinPath(directory, name.first))) {
        entries.push_back({name.first, *found});
      }
    }
    return entries;
  }

  std::shared_ptr<File> Open(const std::string& path) override {
    const auto step = StepFor(path);
    const auto staged = UseIfStaged(*disk_, step, [&] { return disk_->Open(step->from); });
    if (!staged) return disk_->Open(path);
    if (step->kind != StepKind::kAppend) return *staged;
    return std::make_shared<JoinedFile>(disk_->Open(path), step->offset, *staged);
  }

 private:
  // The last step that changes `path`, itself or by its directory.
  [[nodiscard]] std::optional<Effect> StepFor(const std::string& path) const {
    if (const auto own = last_steps_.find(path); own != last_steps_.end()) return own->second;
    const auto above = last_steps_.find(std::string(DirectoryOf(path)));
    if (above == last_steps_.end()) return std::nullopt;
    Effect step = above->second;
    step.from = JoinPath(step.from, NameOf(path));
    return step;
  }

  std::shared_ptr<Storage> disk_;
  std::map<std::string, Effect> last_steps_;  // By the path that they change.
};

}  // namespace

std::shared_ptr<Storage> PreviewOf(const Layout& layout, const Intent& intent) {
  return std::make_shared<Preview>(layout, intent);
}

}  // namespace seqfs
