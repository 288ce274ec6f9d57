#include "container/container.h"

#include "container/core/core.h"
#include "container/naming/names.h"
#include "container/storage/location.h"
#include "container/store/intent_reader.h"
#include "container/store/plan.h"
#include "container/work/writer_lock.h"

namespace seqfs {

Container::Container(const std::string& path, OpenOptions options)
    : core_(Core::Open(path, std::move(options))) {}

Container::Container(std::unique_ptr<Core> core) : core_(std::move(core)) {}

Container::~Container() = default;

const std::string& Container::path() const { return core_->layout().path; }
std::string Container::WhyReadOnly() const { return core_->condition().WhyReadOnly(); }
bool Container::MayLackFiles() const { return core_->MayLackFiles(); }
bool Container::MayBeMixture() const { return core_->condition().findings().is_mixture; }
bool Container::NeedsCommit() const { return core_->NeedsCommit(); }
std::optional<std::string> Container::Locate() { return core_->Locate(); }

Usage Container::GetUsage() const {
  const Layout& layout = core_->layout();
  Usage usage{core_->work() != nullptr ? core_->work()->journal().size() : 0,
              layout.storage->SpaceAt(layout.Root()).available};
  const auto snapshot = core_->reader().snapshot();
  for (const PartInfo& part : snapshot->manifest().parts) {
    usage.stored_size += part.length;
    usage.records += part.live_records;
  }
  return usage;
}

std::optional<Node> Container::Lookup(NodeId directory, std::string_view name) {
  CheckName(name);
  return core_->Read([&](Tree& tree) { return tree.Lookup(directory, name); });
}

void Container::Release(NodeId id, uint64_t count) {
  core_->reader().unlocked_tree().Release(id, count);
}

Attributes Container::Stat(NodeId id) {
  return core_->Read([&](Tree& tree) { return tree.Describe(id).attributes; });
}

std::string Container::ReadLink(NodeId id) {
  Entry entry = core_->Read([&](Tree& tree) { return tree.Describe(id); });
  if (!entry.attributes.IsSymlink()) Fail(EINVAL, "not a symbolic link");
  return std::move(entry.target);
}

void Container::List(NodeId directory, std::string_view after, const ListVisitor& visit) {
  std::string last(after);  // A second attempt goes on from here.
  core_->Read([&](Tree& tree) {
    tree.List(directory, std::string(last), [&](const Listed& listed) {
      last = listed.name;
      return visit(listed);
    });
  });
}

size_t Container::Read(NodeId id, uint64_t offset, std::span<char> out) {
  return core_->Read([&](Tree& tree) { return tree.Read(id, offset, out); });
}

std::optional<NodeName> Container::NameOfNode(NodeId id) {
  return core_->Read([&](Tree& tree) { return tree.NameOfNode(id); });
}

NodeId Container::NodeLimit() const {
  return core_->Read([](Tree& tree) { return tree.NodeLimit(); });
}

uint64_t Container::Rebuilds() const { return core_->reader().rebuilds(); }

void Container::Refresh() { core_->Refresh(); }

void Container::FollowChanges(NodeChangeListener listener) {
  core_->FollowChanges(std::move(listener));
}

Node Container::Create(NodeId directory, std::string_view name, const NewFile& file) {
  return core_->Edit([&](Editor& editor) { return editor.Create(directory, name, file); });
}

Node Container::Link(NodeId id, NodeId directory, std::string_view name) {
  return core_->Edit([&](Editor& editor) { return editor.Link(id, directory, name); });
}

void Container::Unlink(NodeId directory, std::string_view name) {
  core_->Edit([&](Editor& editor) { editor.Remove(directory, name, false); });
}

void Container::RemoveDirectory(NodeId directory, std::string_view name) {
  core_->Edit([&](Editor& editor) { editor.Remove(directory, name, true); });
}

void Container::Rename(NodeId directory, std::string_view name, NodeId new_directory,
                       std::string_view new_name, bool may_replace) {
  core_->Edit([&](Editor& editor) {
    editor.Rename(directory, name, new_directory, new_name, may_replace);
  });
}

Attributes Container::SetAttributes(NodeId id, const AttributeChange& change) {
  return core_->Edit([&](Editor& editor) { return editor.Set(id, change); });
}

void Container::Write(NodeId id, uint64_t offset, std::string_view data) {
  // One record each, and a record is read whole.
  for (size_t done = 0; done < data.size(); done += kLargeValue) {
    core_->Edit(
        [&](Editor& editor) { editor.Write(id, offset + done, data.substr(done, kLargeValue)); });
  }
}

void Container::Sync() { core_->Sync(); }

// Without a committer it only reads, and has nothing to fold, commit or discard.

bool Container::WantsFold() const {
  return core_->committer() != nullptr && core_->committer()->WantsFold();
}

void Container::Fold() {
  if (Committer* committer = core_->committer()) committer->Fold();
}

void Container::Commit() {
  if (Committer* committer = core_->committer()) committer->Commit();
}

void Container::Compact() {
  if (Committer* committer = core_->committer()) return committer->Compact();
  const auto snapshot = core_->reader().snapshot();
  if (!PartsToCompact(snapshot->manifest()).empty()) core_->condition().RefuseIfReadOnly();
}

void Container::Discard() {
  if (Committer* committer = core_->committer()) committer->Discard();
}

void Container::MarkFinishing() {
  if (Committer* committer = core_->committer()) committer->MarkFinishing();
}

void Container::AnnounceCommit() noexcept {
  if (WorkArea* work = core_->work()) work->AnnounceCommit();
}

std::optional<HeldNode> FindPath(Container& container, std::string_view path) {
  HeldNode node(container, {kRootNode, container.Stat(kRootNode)});
  while (!path.empty()) {
    const std::string_view name = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(name.size() + 1, path.size()));
    if (name.empty() || name == ".") continue;
    if (!node.attributes().IsDirectory() || name == ".." || name.size() > kMaxNameSize) {
      return std::nullopt;
    }
    const auto child = container.Lookup(node.id(), name);
    if (!child) return std::nullopt;
    node = HeldNode(container, *child);
  }
  return node;
}

bool HasUncommittedChanges(const std::string& path) {
  if (IsUrl(path)) return Core::Open(path, {})->HasUncommitted();
  const Layout layout = Layout::Discover(LocalStorage(), path);
  AwaitWriter(layout);
  const auto intent = FindIntent(layout);
  if (intent && intent->standing != FoundIntent::Standing::kLeftover) return true;
  if (!layout.storage->Stat(layout.Hidden(kJournalName))) return false;
  Findings findings;
  ReadHiddenFiles(layout, findings);
  return findings.leftovers.empty() || findings.has_journal_of_other_line;
}

std::string WritingMountOf(const std::string& path) {
  const auto storage = LocalStorage();
  // A SequenceFile that was moved has left its hidden folder behind.
  return NoteOfWriter(storage->Stat(path)
                          ? Layout::Discover(storage, path)
                          : Layout{storage, storage->Resolve(path), Shape::kSequenceFile});
}

size_t CountPartsWorthCompacting(const std::string& path) {
  const Layout layout = Layout::Discover(LocalStorage(), path);
  const auto manifest = ManifestIfSound(*layout.storage, layout.Hidden(kManifestName));
  return manifest ? CountPartsWorthCompacting(*manifest) : 0;
}

}  // namespace seqfs
