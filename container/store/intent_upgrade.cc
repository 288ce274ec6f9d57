// Turns an intent of format 1 into one whose steps can be verified.

#include "container/base/fail.h"
#include "container/base/path.h"
#include "container/format/crc_sidecar.h"
#include "container/format/map_index.h"
#include "container/journal/journal_reader.h"
#include "container/storage/archive.h"
#include "container/store/intent_builder.h"
#include "container/store/intent_reader.h"

namespace seqfs {
namespace {

struct OldStep {
  enum class Kind : uint8_t {
    kRename,  // `from` to `to`, if `from` is still there.
    kAppend,  // `from` at `offset` of `to`.
    kRemove,  // `to`; if `from` is set, only while that is still there.
  };

  Kind kind = Kind::kRename;
  std::string from{};  // Relative to Layout::Root, as is `to`.
  std::string to{};
  uint64_t offset = 0;

  static void Fields(auto& self, auto& archive) {
    archive(self.kind, self.from, self.to, self.offset);
  }
};

class IntentUpgrader {
 public:
  IntentUpgrader(const Layout& layout, const Manifest& result, bool is_installed)
      : layout_(layout),
        storage_(*layout.storage),
        result_(result),
        is_installed_(is_installed),
        steps_(layout) {}

  IntentBuilder& steps() { return steps_; }

  // Returns false if the step shows that the intent belongs to an earlier commit.
  bool Add(IntentBuilder::Phase phase, const OldStep& step) {
    const std::string to = PathOf(step.to);
    if (step.kind == OldStep::Kind::kRemove) return AddRemoval(phase, step, to);
    const std::string from = PathOf(step.from);
    const bool is_staged = storage_.Stat(from).has_value();
    if (!is_installed_ && !is_staged && !storage_.Stat(to)) FailDamaged("{} is missing", from);
    if (step.kind == OldStep::Kind::kAppend) {
      if (is_installed_) return true;
      RequireResult(to, to);
      steps_.Append(from, to, step.offset);
      return true;
    }
    // Data is in place, and synced, before the manifest is.
    if (is_staged && is_installed_ && PartAt(to) != nullptr) return false;
    if (!is_installed_) RequireResult(to, is_staged ? from : to);
    if (is_staged) steps_.Install(phase, from, to);
    return true;
  }

 private:
  [[nodiscard]] std::string PathOf(const std::string& relative) const {
    std::string path = JoinPath(layout_.Root(), relative);
    if (path == SidecarPath(layout_.path) && layout_.shape == Shape::kSequenceFile) return path;
    if (path != layout_.path && !path.starts_with(layout_.path + '/') &&
        !path.starts_with(layout_.Hidden() + '/')) {
      FailDamaged("it names '{}', which is outside the container", relative);
    }
    RequireInside(layout_, IntentPathOf(layout_, path));
    return path;
  }

  [[nodiscard]] const PartInfo* PartAt(const std::string& path) const {
    const auto found = std::ranges::find_if(result_.parts, [&](const PartInfo& part) {
      return layout_.PartPath(part) == path || layout_.DataPath(part) == path;
    });
    return found != result_.parts.end() ? &*found : nullptr;
  }

  // If a part is to end up at `target`, then `path` has to be that part.
  void RequireResult(const std::string& target, const std::string& path) const {
    const PartInfo* part = PartAt(target);
    if (part == nullptr) return;
    const bool is_directory = target != layout_.DataPath(*part);
    const std::string data = is_directory ? JoinPath(path, kMapDataName) : path;
    const auto file = storage_.Stat(data) ? storage_.Open(data) : nullptr;
    if (!file || !file->Head(part->header.size).ends_with(part->header.marker) ||
        (path != target && file->Size() != part->length)) {
      FailDamaged("{} is not the file that it was", data);
    }
  }

  bool AddRemoval(IntentBuilder::Phase phase, const OldStep& step, const std::string& to) {
    // Sidecars go with the steps on their files.
    if (IsSidecarName(NameOf(to)) || !storage_.Stat(to)) return true;
    if (!step.from.empty() && !storage_.Stat(PathOf(step.from))) return true;
    if (PartAt(to) != nullptr) return false;
    const bool is_later_journal =
        to == layout_.Hidden(kJournalName) &&
        BuildsOn(JournalReader(storage_.Open(to), to).manifest(), result_);
    if (!is_later_journal) steps_.Remove(phase, to);
    return true;
  }

  const Layout& layout_;
  Storage& storage_;
  const Manifest& result_;
  const bool is_installed_;
  IntentBuilder steps_;
};

}  // namespace

std::optional<Intent> UpgradeIntent(const Layout& layout, std::string_view format_1_body) {
  const auto installed = ManifestIfSound(*layout.storage, layout.Hidden(kManifestName));
  const auto drafted = ManifestIfSound(*layout.storage, layout.Hidden("manifest.new"));
  if (!installed && !drafted) FailDamaged("the manifest that it installs is missing");
  // Ids only ever grow, so they give the order of two manifests.
  if (installed &&
      (!installed->is_format_1 || (drafted && installed->next_id > drafted->next_id))) {
    return std::nullopt;
  }
  const Manifest& result = drafted ? *drafted : *installed;
  IntentUpgrader upgrader(layout, result, !drafted);
  const auto phases = Unpack<std::vector<std::vector<OldStep>>>(format_1_body);
  if (phases.size() > IntentBuilder::kPhaseCount) FailDamaged("it has {} phases", phases.size());
  for (size_t phase = 0; phase < phases.size(); ++phase) {
    for (const OldStep& step : phases[phase]) {
      if (!upgrader.Add(static_cast<IntentBuilder::Phase>(phase), step)) return std::nullopt;
    }
  }
  return std::move(upgrader.steps())
      .Finish(0, installed ? installed->lineage.commit : 0, result.lineage.commit);
}

}  // namespace seqfs
