#include "container/container.h"

#include "container/commit/plan.h"
#include "container/commit/writer_lock.h"
#include "container/naming/names.h"
#include "container/session/session.h"
#include "container/storage/location.h"

namespace seqfs {

Container::Container(const std::string& path, OpenOptions options)
    : session_(std::make_unique<Session>(path, std::move(options))) {}

Container::Container(std::unique_ptr<Session> session) : session_(std::move(session)) {}

Container::~Container() = default;

const std::string& Container::path() const { return session_->layout().path; }
std::string Container::WhyReadOnly() const { return session_->WhyReadOnly(); }

bool Container::MayLackFiles() const { return session_->MayLackFiles(); }

bool Container::MayBeMixture() const { return session_->findings().is_mixture; }

bool Container::NeedsCommit() const {
  const Findings found = session_->findings();
  return session_->HasUncommitted() || found.is_mixture || !found.hazards.empty() ||
         !found.leftovers.empty() || found.has_uncommitted_member;
}

std::optional<std::string> Container::Locate() { return session_->Locate(); }

Usage Container::GetUsage() const {
  Usage usage{session_->JournalSize(),
              session_->layout().storage->SpaceAt(session_->layout().Root()).available};
  const auto snapshot = session_->snapshot();
  for (const PartInfo& part : snapshot->manifest().parts) {
    usage.stored_size += part.length;
    usage.records += part.live_records;
  }
  return usage;
}

std::optional<Node> Container::Lookup(NodeId directory, std::string_view name) {
  CheckName(name);
  return session_->Read([&](Tree& tree) { return tree.Lookup(directory, name); });
}

void Container::Release(NodeId id, uint64_t count) { session_->Release(id, count); }

Attributes Container::Stat(NodeId id) {
  return session_->Read([&](Tree& tree) { return tree.Describe(id).attributes; });
}

std::string Container::ReadLink(NodeId id) {
  Entry entry = session_->Read([&](Tree& tree) { return tree.Describe(id); });
  if (!entry.attributes.IsSymlink()) Fail(EINVAL, "not a symbolic link");
  return std::move(entry.target);
}

void Container::List(NodeId directory, std::string_view after, const ListVisitor& visit) {
  std::string last(after);  // A second attempt goes on from here.
  session_->Read([&](Tree& tree) {
    tree.List(directory, std::string(last), [&](const Listed& listed) {
      last = listed.name;
      return visit(listed);
    });
  });
}

size_t Container::Read(NodeId id, uint64_t offset, std::span<char> out) {
  return session_->Read([&](Tree& tree) { return tree.Read(id, offset, out); });
}

std::optional<NodeName> Container::NameOfNode(NodeId id) {
  return session_->Read([&](Tree& tree) { return tree.NameOfNode(id); });
}

NodeId Container::NodeLimit() const {
  return session_->Read([](Tree& tree) { return tree.NodeLimit(); });
}

uint64_t Container::Rebuilds() const { return session_->rebuilds(); }

Node Container::Create(NodeId directory, std::string_view name, const NewFile& file) {
  return session_->Edit([&](Editor& editor) { return editor.Create(directory, name, file); });
}

Node Container::Link(NodeId id, NodeId directory, std::string_view name) {
  return session_->Edit([&](Editor& editor) { return editor.Link(id, directory, name); });
}

void Container::Unlink(NodeId directory, std::string_view name) {
  session_->Edit([&](Editor& editor) { editor.Remove(directory, name, false); });
}

void Container::RemoveDirectory(NodeId directory, std::string_view name) {
  session_->Edit([&](Editor& editor) { editor.Remove(directory, name, true); });
}

void Container::Rename(NodeId directory, std::string_view name, NodeId new_directory,
                       std::string_view new_name, bool may_replace) {
  session_->Edit([&](Editor& editor) {
    editor.Rename(directory, name, new_directory, new_name, may_replace);
  });
}

Attributes Container::SetAttributes(NodeId id, const AttributeChange& change) {
  return session_->Edit([&](Editor& editor) { return editor.Set(id, change); });
}

void Container::Write(NodeId id, uint64_t offset, std::string_view data) {
  // One record each, and a record is read whole.
  for (size_t done = 0; done < data.size(); done += kLargeValue) {
    session_->Edit(
        [&](Editor& editor) { editor.Write(id, offset + done, data.substr(done, kLargeValue)); });
  }
}

void Container::Sync() { session_->Sync(); }
bool Container::WantsFold() const { return session_->WantsFold(); }
void Container::Fold() { session_->Fold(); }
void Container::Commit() { session_->Commit(); }
void Container::Compact() { session_->Compact(); }
void Container::AnnounceCommit() noexcept { session_->AnnounceCommit(); }
void Container::Discard() { session_->Discard(); }
void Container::MarkFinishing() { session_->MarkFinishing(); }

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
  if (IsUrl(path)) return Session(path, {}).HasUncommitted();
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
