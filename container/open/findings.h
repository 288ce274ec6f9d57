#pragma once

#include <string>
#include <vector>

namespace seqfs {

// What opening a container has found beside its files. The texts are for users.
struct Findings {
  std::vector<std::string> faults;  // These need a repair before anything is written.
  std::vector<std::string> losses;  // Files are missing, but that does not stop a writer.
  // seqfs shows the right files, but a job would fail or read others. The next commit mends them.
  std::vector<std::string> hazards;
  std::vector<std::string> notes;  // Files that were passed over, and do no harm.

  // Names in the hidden folder that belong to another state. The next change sets them aside.
  std::vector<std::string> leftovers;
  // The journal is among them, and has changes that no commit of this container is known to have.
  bool has_journal_of_other_line = false;
  // What is shown may be made up of several states.
  bool is_mixture = false;
  // A container inside this folder has changes, which only a commit of its own can publish.
  bool has_uncommitted_member = false;
  // The containers in it have locks and catalogs of their own, which a change to it would ignore.
  bool is_folder_of_containers = false;
  // Only the parts were listed, and there is a journal with changes to them.
  bool has_passed_over_journal = false;
  // A commit has passed its commit point, and a reader shows it as if it were finished.
  bool has_unfinished_commit = false;
};

}  // namespace seqfs
