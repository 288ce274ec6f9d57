#include "container/core/refresher.h"

#include "container/base/fail.h"
#include "container/open/storage_for.h"
#include "container/parts/part_labels.h"
#include "container/parts/sorted_part.h"
#include "container/store/intent_reader.h"
#include "container/tree/node_comparer.h"

namespace seqfs {
namespace {

// A number that differs once a file that matters has been added, removed or written to. It reads
// only listings, and the start of a few hidden files.
uint64_t StampOfFiles(const Layout& layout, const Manifest& known) {
  constexpr size_t kDeepestFolder = 32;
  Storage& storage = *layout.storage;
  uint64_t stamp = 0;
  const auto add = [&](const std::string& path, const Attributes& found) {
    stamp = Hash(Pack(path, found.inode, found.size, found.mtime, found.ctime), stamp);
  };
  const auto add_hidden_files = [&](const std::string& folder) {
    for (const std::string_view name : {kManifestName, kIntentName}) {
      const std::string path = JoinPath(folder, name);
      if (storage.Stat(path)) stamp = Hash(storage.Open(path)->Head(kKiB), stamp);
    }
  };
  add_hidden_files(layout.Hidden());
  if (layout.shape == Shape::kSequenceFile) {
    add(layout.path, storage.Stat(layout.path).value_or(Attributes{}));
    return stamp;
  }
  std::vector<std::pair<std::string, size_t>> folders{{{}, 0}};  // Each with its depth.
  while (!folders.empty()) {
    const auto [folder, depth] = std::move(folders.back());
    folders.pop_back();
    for (const auto& [name, found] : storage.List(JoinPath(layout.path, folder))) {
      const std::string path = JoinPath(folder, name);
      if (name == kHiddenFolderName || (name.starts_with('.') && name.ends_with(".seqfs"))) {
        if (path != kHiddenFolderName) add_hidden_files(JoinPath(layout.path, path));
      } else if (!IsHiddenName(name)) {
        add(path, found.IsDirectory() ? Attributes{} : found);
        // A part with such a name beside a manifest of ours never changes under that name.
        const bool is_final =
            IsOwnPartName(path) && known.lineage.commit != 0 && !known.is_partitioned;
        if (found.IsDirectory() && depth < kDeepestFolder && !is_final) {
          folders.emplace_back(path, depth + 1);
        }
      }
    }
  }
  return stamp;
}

// Empty if a file has gone while it was taken, which only shows that there is news.
std::optional<uint64_t> TryStamp(const Layout& layout, const Manifest& known, bool with_journal) {
  try {
    return Hash(with_journal ? StampOfState(layout) : "", StampOfFiles(layout, known));
  } catch (const Error& error) {
    if (error.code() != ENOENT) throw;
    return std::nullopt;
  }
}

}  // namespace

Refresher::Refresher(std::string location, Layout layout, LoadOptions options, bool shows_journal,
                     TreeReader& reader, Condition& condition)
    : location_(std::move(location)),
      options_(std::move(options)),
      reader_(reader),
      condition_(condition),
      layout_(std::move(layout)),
      shows_journal_(shows_journal) {}

// A remote storage keeps showing what it has first seen, so it takes a new one. A local one follows
// its folder through a move, and only a folder that was removed is looked for under its old name.
Layout Refresher::FindContainer() const {
  if (options_.open.storage) return layout_;
  if (layout_.storage->IsRemote()) {
    return Layout::Discover(StorageFor(location_, options_.cache), location_);
  }
  const auto root = layout_.storage->Stat(layout_.Root());
  return root && root->links > 0 ? layout_ : Layout::Discover(LocalStorage(), layout_.path);
}

// Uncommitted changes that were there at the start stay as they were shown, until their commit.
bool Refresher::IsStillUncommitted(const Layout& layout) const {
  if (!shows_journal_ || !layout.storage->Stat(layout.Hidden(kJournalName))) return false;
  const auto committed = ManifestIfSound(*layout.storage, layout.Hidden(kManifestName));
  return !committed || committed->lineage.commit == reader_.snapshot()->manifest().lineage.commit;
}

Recovered Refresher::Load(const Layout& layout, LoadOptions options) {
  constexpr uint64_t kNoCommit = UINT64_MAX;
  const auto shown = reader_.snapshot();
  options.only_journal_of = shows_journal_ ? shown->manifest().lineage.commit : kNoCommit;
  if (shown->source() == Snapshot::Source::kScan && !reader_.has_own_names()) {
    options.earlier_scan = shown;
  }
  Recovered newest = RecoverInMemory(layout, options);
  // An upload or a copy may be under way, and the state that is shown is better than half of one.
  const Findings known = condition_.findings();
  if (known.faults.empty() && !newest.findings.faults.empty()) {
    FailDamaged("not refreshed: {}", newest.findings.faults[0]);
  }
  if (condition_.state() == Condition::State::kWritable &&
      newest.findings.leftovers.size() > known.leftovers.size()) {
    Fail(ESTALE, "{}: another program has replaced it; mount it again", layout.path);
  }
  return newest;
}

NodeChanges Refresher::MoveTo(Recovered newest) {
  constexpr int kMostPassesBesideReaders = 3;
  constexpr size_t kFewNodes = 1000;
  newest.tree->Freeze();
  Tree& tree = reader_.unlocked_tree();
  auto lock = reader_.LockTree();
  tree.PrepareFreeze();
  const auto frozen = tree.Freeze();
  lock.unlock();
  tree.ReleaseFrozen(*frozen);

  // Readers go on meanwhile, so each pass has the nodes that they have added during the last.
  const auto old = reader_.base();
  NodeComparer comparer(tree, *old, *newest.tree->base());
  for (int pass = 0; pass < kMostPassesBesideReaders && comparer.CompareNewNodes() > kFewNodes;) {
    ++pass;
  }
  lock.lock();
  comparer.CompareNewNodes();
  NodeChanges changes = std::move(comparer).Apply();
  tree.ReplaceBase(newest.tree->base());
  lock.unlock();

  reader_.set_has_own_names(newest.has_own_names);
  shows_journal_ = newest.last_serial.has_value();
  condition_.Adopt(std::move(newest.findings));
  return changes;
}

std::optional<NodeChanges> Refresher::Refresh(Cause cause) {
  const Layout layout = FindContainer();
  if (cause == Cause::kAsked && IsStillUncommitted(layout)) return std::nullopt;
  const auto stamp = TryStamp(layout, reader_.snapshot()->manifest(), shows_journal_);
  if (stamp && stamp == stamp_) return std::nullopt;
  NodeChanges changes;
  try {
    changes = MoveTo(Load(layout, options_));
  } catch (const NeedsScanError&) {
    LoadOptions without_indexes = options_;
    without_indexes.open.index_threshold = UINT64_MAX;
    changes = MoveTo(Load(layout, without_indexes));
  }
  layout_ = layout;
  stamp_ = stamp;
  return changes;
}

}  // namespace seqfs
