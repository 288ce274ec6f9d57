#pragma once

#include "container/journal/journal.h"
#include "container/tree/backlog.h"
#include "container/tree/tree.h"

namespace seqfs {

// Checks a change against the rules of POSIX and of the container, appends it to the journal, and
// only then applies it to the tree. It accepts nothing that a commit could not store. The caller
// keeps all other users of the tree out.
class Editor {
 public:
  // Is told of a change that adds `size` bytes to what a fold has to store, and may throw to
  // refuse.
  using RoomCheck = std::function<void(uint64_t size)>;

  // `last_serial` is the highest that the journal has given.
  Editor(Tree& tree, std::shared_ptr<Journal> journal, Serial last_serial, RoomCheck check_room);

  [[nodiscard]] const Journal& journal() const { return *journal_; }
  [[nodiscard]] const Backlog& backlog() const { return backlog_; }

  Node Create(NodeId directory, std::string_view name, const NewFile& file);
  // Checks a file that is stored past the journal and the tree. Returns its attributes, unless the
  // name has been in use.
  std::optional<Attributes> Admit(NodeId directory, std::string_view name, Attributes attributes);
  Node Link(NodeId id, NodeId directory, std::string_view name);
  void Remove(NodeId directory, std::string_view name, bool is_directory);
  void Rename(NodeId directory, std::string_view name, NodeId new_directory,
              std::string_view new_name, bool may_replace);
  Attributes Set(NodeId id, const AttributeChange& wanted);
  void Write(NodeId id, uint64_t offset, std::string_view data);

 private:
  Inode& OpenDirectory(NodeId id);
  Inode& ExistingChild(Inode& directory, std::string_view name);
  void CheckNewName(Inode& directory, std::string_view name, uint32_t mode);
  void CheckRemovable(const Inode& inode, bool as_directory);
  void CheckEditable(const Inode& inode) const;
  void CheckSize(uint64_t size) const;
  void CheckDepthAfterMove(NodeId directory, NodeId new_parent);
  Serial SerialOf(Inode& inode, bool is_removal = false);
  Inode* Record(const Change& change, const Tree::Operands& operands);

  Tree& tree_;
  std::shared_ptr<Journal> journal_;
  Serial last_serial_;
  uint64_t max_file_size_;
  RoomCheck check_room_;
  // The parts that another program has open, by id. No fold or commit changes them.
  absl::flat_hash_map<uint64_t, std::string> parts_in_use_;
  Backlog backlog_;
};

// Throws if no file can have this name.
void CheckName(std::string_view name);

}  // namespace seqfs
