#include "container/store/intent_reader.h"

#include <absl/strings/str_split.h>

#include <set>

#include "container/base/fail.h"
#include "container/base/path.h"
#include "container/storage/archive.h"
#include "container/store/intent_builder.h"

namespace seqfs {
namespace {

using StepKind = Intent::Step::Kind;

// Marks the steps that are done, and throws DamageError if one can neither be nor has been.
class StepVerifier {
 public:
  StepVerifier(const Layout& layout, bool has_new_manifest)
      : layout_(layout), storage_(*layout.storage), has_new_manifest_(has_new_manifest) {}

  void Verify(Intent& intent) {
    // Backwards, so that a removal knows whether its name has been given to a new file since.
    for (auto phase = intent.phases.rbegin(); phase != intent.phases.rend(); ++phase) {
      for (Intent::Step& step : *phase) step.is_done = IsDone(step);
    }
  }

 private:
  bool IsDone(const Intent::Step& step) {
    RequireInside(layout_, step.target);
    if (step.kind == StepKind::kDropSidecar) return false;
    RequireInside(layout_, step.hidden);
    const std::string target = PathOfIntentPath(layout_, step.target);
    const std::string hidden = PathOfIntentPath(layout_, step.hidden);
    if (step.kind == StepKind::kRemove) return IsRemoved(step, target);
    // The staged file first: if the writer moves it meanwhile, it is then found at the target.
    const bool is_staged = Fingerprint::At(storage_, hidden) == step.content;
    if (step.kind == StepKind::kInstall ? IsInstalled(step, target)
                                        : IsAppended(step, target, is_staged)) {
      return true;
    }
    if (!is_staged) FailDamaged("{} is missing or incomplete", hidden);
    return false;
  }

  bool IsInstalled(const Intent::Step& step, const std::string& target) {
    const auto found = Fingerprint::At(storage_, target);
    if (found == step.content) {
      installed_.insert(target);
      return true;
    }
    const auto displaced = FingerprintToDisplace(layout_, target);
    if (displaced == step.before || step.is_derived) return false;
    // Once the commit is complete, its journal may have been replaced or removed in turn.
    if (has_new_manifest_ && target == layout_.Hidden(kJournalName)) return true;
    // The writer may have taken the step between the two looks.
    if (displaced && Fingerprint::At(storage_, target) != step.content) FailChanged(target);
    return displaced.has_value();
  }

  bool IsAppended(const Intent::Step& step, const std::string& target, bool is_staged) {
    if (!step.before || !storage_.Stat(target)) FailChanged(target);
    const auto file = storage_.Open(target);
    if (!step.before->IsIn(*file, 0)) FailChanged(target);
    const bool has_grown_since = file->Size() > step.before->length + step.content.length;
    const bool has_tail = step.content.IsIn(*file, step.before->length);
    if (has_grown_since && !has_tail) FailChanged(target);
    // A power cut can leave both ends of the tail and lose its middle.
    return has_tail && (has_grown_since || !is_staged);
  }

  bool IsRemoved(const Intent::Step& step, const std::string& target) {
    const auto found = FingerprintToDisplace(layout_, target);
    if (!found || installed_.contains(target)) return true;
    if (found == step.before || step.is_derived) return false;
    // Once the commit is complete, what has come since is none of its business.
    if (!has_new_manifest_) FailChanged(target);
    return true;
  }

  [[noreturn]] static void FailChanged(const std::string& path) {
    FailDamaged("{} is not the file that it was", path);
  }

  const Layout& layout_;
  Storage& storage_;
  const bool has_new_manifest_;
  std::set<std::string> installed_;
};

std::optional<std::string> PathOfIntent(const Layout& layout) {
  Storage& storage = *layout.storage;
  if (std::string path = layout.Hidden(kIntentName); storage.Stat(path)) return path;
  // In format 1, a folder's marker is its intent.
  const std::string marker = layout.MarkerPath();
  const bool is_intent = layout.shape == Shape::kFolder && storage.Stat(marker) &&
                         storage.Open(marker)->Head(3) == "---";
  return is_intent ? std::optional(marker) : std::nullopt;
}

}  // namespace

void RequireInside(const Layout& layout, std::string_view intent_path) {
  const std::string text(intent_path);
  const std::vector<std::string> names = absl::StrSplit(text, '/');
  const bool is_plain = std::ranges::none_of(names, [](const std::string& name) {
    return name.empty() || name == "." || name == ".." || name.find('\0') != std::string::npos;
  });
  const bool is_hidden_file = is_plain && names.size() > 1 && names[0] == kHiddenFolderName;
  const bool is_inside =
      layout.shape == Shape::kSequenceFile ? is_hidden_file || text.empty() : is_plain;
  if (!is_inside ||
      layout.IsReachedThroughLink(std::string(DirectoryOf(PathOfIntentPath(layout, text))))) {
    FailDamaged("it names '{}', which is outside the container", text);
  }
}

std::optional<Manifest> ManifestIfSound(Storage& storage, const std::string& path) {
  try {
    if (storage.Stat(path)) return ReadManifest(storage, path);
  } catch (const DamageError&) {  // Whoever loads the container reports it.
  }
  return std::nullopt;
}

std::optional<FoundIntent> FindIntent(const Layout& layout) {
  using Standing = FoundIntent::Standing;
  const auto path = PathOfIntent(layout);
  if (!path) return std::nullopt;
  const auto manifest = ManifestIfSound(*layout.storage, layout.Hidden(kManifestName));
  try {
    const Document document = ReadDocument(*layout.storage->Open(*path), *path);
    auto intent = document.version == 1 ? UpgradeIntent(layout, document.body)
                                        : Unpack<Intent>(document.body);
    if (!intent || (manifest && manifest->lineage.commit != intent->base_commit &&
                    manifest->lineage.commit != intent->commit)) {
      return FoundIntent{Standing::kLeftover, *path};
    }
    StepVerifier(layout, manifest && manifest->lineage.commit != intent->base_commit)
        .Verify(*intent);
    return FoundIntent{Standing::kInForce, *path, std::move(*intent)};
  } catch (const DamageError& error) {
    return FoundIntent{Standing::kBlocked, *path, {}, error.what()};
  }
}

}  // namespace seqfs
