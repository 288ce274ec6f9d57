#include "container/tree/editor.h"

#include <climits>

#include "container/base/fail.h"
#include "container/naming/names.h"

namespace seqfs {
namespace {

using Kind = Change::Kind;

constexpr uint32_t kMaxLinks = 65000;

[[noreturn]] void FailTooDeep() {
  Fail(ENAMETOOLONG, "directories nest at most {} levels deep", kMaxDepth);
}

}  // namespace

void CheckName(std::string_view name) {
  if (name.size() > kMaxNameSize) Fail(ENAMETOOLONG, "a name has at most {} bytes", kMaxNameSize);
  if (name.empty() || name == "." || name == ".." || name.find('/') != std::string_view::npos ||
      name.find('\0') != std::string_view::npos) {
    Fail(EINVAL, "'{}' is not a file name", name);
  }
}

Editor::Editor(Tree& tree, std::shared_ptr<Journal> journal, Serial last_serial,
               RoomCheck check_room)
    : tree_(tree),
      journal_(std::move(journal)),
      last_serial_(last_serial),
      max_file_size_(std::min(
          kMaxFileSize, Writable(tree.snapshot().manifest().model.value_class).MaxPayloadSize())),
      check_room_(std::move(check_room)) {
  for (const PartInfo& part : tree.snapshot().manifest().parts) {
    if (part.IsInUse()) parts_in_use_[part.id] = part.name;
  }
}

Serial Editor::SerialOf(Inode& inode, bool is_removal) {
  if (inode.serial != 0 || inode.IsOrphan()) return inode.serial;
  // The unbound ancestors come first, from the top down. There may be too many to recurse over.
  std::vector<std::pair<Inode*, std::string>> unbound;
  Inode* bound = &inode;
  while (bound->serial == 0) {
    NodeName home = tree_.NameOfNode(bound->node).value();
    unbound.emplace_back(bound, std::move(home.name));
    bound = &tree_.Touch(home.parent);
  }
  for (; !unbound.empty(); unbound.pop_back()) {
    const Change bind{.kind = Kind::kBind,
                      .subject = ++last_serial_,
                      .parent = bound->serial,
                      .name = unbound.back().second};
    // Twice: were it lost, the file would show its old content and nothing would tell.
    journal_->Append(bind, is_removal);
    journal_->Append(bind, is_removal);
    bound = unbound.back().first;
    bound->serial = bind.subject;
  }
  return inode.serial;
}

Inode* Editor::Record(const Change& change, const Tree::Operands& operands) {
  constexpr uint64_t kRowSize = 128;  // Roughly what a change adds to the catalog.
  const Inode* subject = operands.subject;
  const uint64_t size = subject != nullptr ? subject->entry.attributes.size : 0;
  const uint64_t new_size = change.kind == Kind::kSet ? change.attributes.size : size;
  const bool is_removal = change.kind == Kind::kRemove || new_size < size;
  // A record holds its key, so a new name needs a copy of the content as well.
  const bool copies = change.kind == Kind::kWrite || change.kind == Kind::kLink ||
                      change.kind == Kind::kRename || new_size > size;
  const uint64_t copied = copies ? Backlog::SpaceToCopy(*subject) : 0;
  if (!is_removal) check_room_(kRowSize + change.data.size() + copied);
  const JournalData data = journal_->Append(change, is_removal);

  if (change.kind == Kind::kWrite) backlog_.NoteCopied(copied);
  if (is_removal) backlog_.NoteFreed(change.kind == Kind::kRemove ? size : size - new_size);
  if (operands.replaced != nullptr) backlog_.NoteFreed(operands.replaced->entry.attributes.size);
  return tree_.Apply(change, operands, data);
}

Inode& Editor::OpenDirectory(NodeId id) {
  Inode& directory = tree_.Touch(id);
  if (!directory.entry.attributes.IsDirectory()) Fail(ENOTDIR, "not a directory");
  if (directory.IsOrphan()) Fail(ENOENT, "the directory has been removed");
  return directory;
}

Inode& Editor::ExistingChild(Inode& directory, std::string_view name) {
  CheckName(name);
  Inode* child = tree_.TouchChild(directory, name);
  if (child == nullptr) Fail(ENOENT, "{}: no such file", name);
  return *child;
}

void Editor::CheckNewName(Inode& directory, std::string_view name, uint32_t mode) {
  CheckName(name);
  if (tree_.TouchChild(directory, name) != nullptr) Fail(EEXIST, "{}: already exists", name);
  const Writable& key_class = tree_.snapshot().key_class();
  if (key_class.IsScalar() && (S_ISDIR(mode) || !KeyOfPath(key_class, name))) {
    Fail(EINVAL, "{}: not a key of class {}", name, tree_.snapshot().manifest().model.key_class);
  }
}

void Editor::CheckEditable(const Inode& inode) const {
  if (inode.IsOrphan() || !inode.entry.record) return;
  const auto part = parts_in_use_.find(inode.entry.record->part);
  if (part != parts_in_use_.end()) Fail(EPERM, "{}: another program has it open", part->second);
}

void Editor::CheckRemovable(const Inode& inode, bool as_directory) {
  if (inode.entry.attributes.IsDirectory() != as_directory) {
    Fail(as_directory ? ENOTDIR : EISDIR, "a directory cannot stand for a file");
  }
  CheckEditable(inode);
  if (!as_directory) return;
  tree_.List(inode.node, {}, [](const Listed&) -> bool { Fail(ENOTEMPTY, "not empty"); });
}

void Editor::CheckSize(uint64_t size) const {
  if (size > max_file_size_) Fail(EFBIG, "a file has at most {} bytes", max_file_size_);
}

// A move that goes no deeper is always allowed, so that a tree past the limit can be taken apart.
void Editor::CheckDepthAfterMove(NodeId directory, NodeId new_parent) {
  const size_t depth = tree_.DepthOf(new_parent) + 1;
  if (depth <= tree_.DepthOf(directory)) return;
  if (depth > kMaxDepth || tree_.IsTallerThan(directory, kMaxDepth - depth)) FailTooDeep();
}

Node Editor::Create(NodeId directory, std::string_view name, const NewFile& file) {
  Inode& parent = OpenDirectory(directory);
  CheckNewName(parent, name, file.mode);
  if (S_ISDIR(file.mode) && tree_.DepthOf(directory) >= kMaxDepth) FailTooDeep();
  if (file.target.size() >= PATH_MAX) Fail(ENAMETOOLONG, "the link's target is too long");
  const Time now = Time::Now();
  Attributes attributes{.inode = tree_.next_inode(),
                        .mode = file.mode,
                        .uid = file.uid,
                        .gid = file.gid,
                        .size = file.target.size(),
                        .device = file.device,
                        .atime = now,
                        .mtime = now,
                        .ctime = now};
  if ((parent.entry.attributes.mode & S_ISGID) != 0) {
    attributes.gid = parent.entry.attributes.gid;
    if (attributes.IsDirectory()) attributes.mode |= S_ISGID;
  }
  const Serial parent_serial = SerialOf(parent);
  const Inode* inode = Record({.kind = Kind::kCreate,
                               .subject = ++last_serial_,
                               .parent = parent_serial,
                               .name = name,
                               .attributes = attributes,
                               .time = now,
                               .data = file.target},
                              {.parent = &parent});
  return tree_.Hold(*inode);
}

std::optional<Attributes> Editor::Admit(NodeId directory, std::string_view name,
                                        Attributes attributes) {
  Inode& parent = OpenDirectory(directory);
  CheckName(name);
  CheckSize(attributes.size);
  if (tree_.TouchChild(parent, name) != nullptr || parent.children.contains(name)) {
    return std::nullopt;
  }
  attributes.inode = tree_.next_inode();
  attributes.links = 1;
  attributes.device = 0;
  attributes.ctime = Time::Now();
  tree_.NoteAdmitted(parent, attributes);
  return attributes;
}

Node Editor::Link(NodeId id, NodeId directory, std::string_view name) {
  Inode& inode = tree_.Touch(id);
  Inode& parent = OpenDirectory(directory);
  const Attributes& attributes = inode.entry.attributes;
  if (attributes.IsDirectory()) Fail(EPERM, "a directory has only one name");
  if (inode.IsOrphan()) Fail(ENOENT, "the file has been removed");
  if (attributes.links == kMaxLinks) Fail(EMLINK, "a file has at most {} names", kMaxLinks);
  CheckNewName(parent, name, attributes.mode);
  Record({.kind = Kind::kLink,
          .subject = SerialOf(inode),
          .parent = SerialOf(parent),
          .name = name,
          .time = Time::Now()},
         {.subject = &inode, .parent = &parent});
  return tree_.Hold(inode);
}

void Editor::Remove(NodeId directory, std::string_view name, bool is_directory) {
  Inode& parent = OpenDirectory(directory);
  Inode& inode = ExistingChild(parent, name);
  CheckRemovable(inode, is_directory);
  // A file that lives on must be bound while it still has the name that it is known by.
  Record({.kind = Kind::kRemove,
          .subject = inode.entry.attributes.links > 1 ? SerialOf(inode, true) : inode.serial,
          .parent = SerialOf(parent, true),
          .name = name,
          .time = Time::Now()},
         {.subject = &inode, .parent = &parent});
}

void Editor::Rename(NodeId directory, std::string_view name, NodeId new_directory,
                    std::string_view new_name, bool may_replace) {
  Inode& parent = OpenDirectory(directory);
  Inode& new_parent = OpenDirectory(new_directory);
  Inode& inode = ExistingChild(parent, name);
  const bool is_directory = inode.entry.attributes.IsDirectory();
  CheckName(new_name);
  Inode* replaced = tree_.TouchChild(new_parent, new_name);
  if (replaced == nullptr || !may_replace) {
    CheckNewName(new_parent, new_name, inode.entry.attributes.mode);
  }
  if (replaced == &inode) return;
  for (NodeId above = new_directory; is_directory && above != kRootNode;) {
    if (above == inode.node) Fail(EINVAL, "a directory cannot move into itself");
    above = tree_.NameOfNode(above).value().parent;
  }
  if (replaced != nullptr) CheckRemovable(*replaced, is_directory);
  CheckEditable(inode);
  // EXDEV makes `mv` move the files one by one, which finds any that must stay.
  if (is_directory && inode.origin && !parts_in_use_.empty()) Fail(EXDEV, "a part is in use");
  if (is_directory) CheckDepthAfterMove(inode.node, new_directory);
  Record({.kind = Kind::kRename,
          .subject = SerialOf(inode),
          .replaced = replaced != nullptr ? SerialOf(*replaced) : 0,
          .parent = SerialOf(parent),
          .name = name,
          .new_parent = SerialOf(new_parent),
          .new_name = new_name,
          .time = Time::Now()},
         {&inode, replaced, &parent, &new_parent});
}

Attributes Editor::Set(NodeId id, const AttributeChange& wanted) {
  Inode& inode = tree_.Touch(id);
  Attributes attributes = inode.entry.attributes;
  attributes.ctime = Time::Now();
  if (wanted.size) {
    if (!attributes.IsRegular())
      Fail(attributes.IsDirectory() ? EISDIR : EINVAL, "not a regular file");
    if (*wanted.size != attributes.size) CheckEditable(inode);
    CheckSize(*wanted.size);
    attributes.size = *wanted.size;
    attributes.mtime = attributes.ctime;
  }
  attributes.mode = (attributes.mode & S_IFMT) | (wanted.mode.value_or(attributes.mode) & ALLPERMS);
  attributes.uid = wanted.uid.value_or(attributes.uid);
  attributes.gid = wanted.gid.value_or(attributes.gid);
  attributes.atime = wanted.atime.value_or(attributes.atime);
  attributes.mtime = wanted.mtime.value_or(attributes.mtime);
  Record({.kind = Kind::kSet,
          .subject = SerialOf(inode),
          .attributes = attributes,
          .inherits_access =
              inode.entry.inherits_access && !wanted.mode && !wanted.uid && !wanted.gid},
         {.subject = &inode});
  return attributes;
}

void Editor::Write(NodeId id, uint64_t offset, std::string_view data) {
  Inode& inode = tree_.Touch(id);
  if (!inode.entry.attributes.IsRegular()) Fail(EINVAL, "not a regular file");
  CheckEditable(inode);
  CheckSize(offset);
  CheckSize(offset + data.size());
  Record({.kind = Kind::kWrite,
          .subject = SerialOf(inode),
          .offset = offset,
          .time = Time::Now(),
          .data = data},
         {.subject = &inode});
  backlog_.NoteWrite(inode, data.size());
}

}  // namespace seqfs
