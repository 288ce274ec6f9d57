#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "container/work/disk_budget.h"
#include "container/work/journal_files.h"
#include "container/work/tenure.h"

namespace seqfs {

// All that a writer has and Hadoop does not see: the journal, and the place where parts and tables
// are staged. It lies in the hidden folder. One thread at a time, unless a method says otherwise.
class WorkArea {
 public:
  using Manifests = std::vector<const Manifest*>;

  // What recovery has found in the hidden folder, and has left there.
  struct Remains {
    std::vector<std::string> leftovers{};  // As in Findings.
    std::vector<std::string> spent{};      // Journal files that are proved to be of no more use.
  };

  WorkArea(const Layout& layout, std::unique_ptr<Tenure> tenure, Remains remains);

  // These are thread-safe.
  Tenure& tenure() { return *tenure_; }
  JournalFiles& journal() { return journal_; }
  DiskBudget& budget() { return budget_; }
  // Whether the last Verify has failed.
  [[nodiscard]] bool was_disturbed() const { return was_disturbed_; }
  [[nodiscard]] bool IsUndisturbed() const;
  // As Container::AnnounceCommit.
  void AnnounceCommit() noexcept;
  void EndAnnouncement() { layout_.storage->LetOpenersIn(); }

  // Follows a move. Throws an Error of the kind kStale if the container is no longer ours.
  void Verify();

  // Staging. The files of the journal's base and of `needed` are kept.
  [[nodiscard]] bool has_leftovers() const { return !remains_.leftovers.empty(); }
  // Comes before anything is staged: sets the leftovers aside, and sweeps.
  void Prepare(const Manifests& needed);
  // Removes what nobody needs, unless the hidden folder has files that are in doubt.
  void Sweep(Manifests needed);
  // The same, but a failure is left for the next sweep.
  void SweepQuietly(const Manifests& needed);

  // What the journal on disk builds on; empty if there is none.
  [[nodiscard]] const std::optional<Manifest>& journal_base() const { return journal_base_; }
  // Takes over a journal that has been replayed, and goes on in its last file.
  void Resume(JournalChain& replayed);
  // The same, but leaves its files as they are until they are replaced.
  void Inherit(JournalChain& replayed);
  // Makes a file to which the active one can hand over.
  std::shared_ptr<Journal> DraftSuccessor();
  // For such a file to which nothing has handed over after all. The next sweep removes it.
  void NoteUnused(const Journal& successor);
  // The runs of changes that the frozen files hold on disk.
  [[nodiscard]] std::vector<JournalRun> FrozenRuns() const;
  // Drafts a first file that builds on `base`, and hands over to the active file if there is one.
  std::shared_ptr<Journal> DraftFirstFile(const Manifest& base);
  // Within a change of the tenure, once that draft has been installed or, if `first` is null, the
  // journal has been removed. The next sweep removes the files that were frozen.
  void NoteFirstFile(std::shared_ptr<Journal> first, std::optional<Manifest> base);
  // Removes the journal, which has no active file. With `lowers_marker` an announcement is undone.
  void RemoveJournal(bool lowers_marker);

  // Drafts the commit marker if there is a journal, so that AnnounceCommit can raise it at once.
  void PrepareMarker();
  // For a commit, which uses the draft up.
  void ForgetMarker() { can_announce_ = false; }

 private:
  const Layout layout_;
  const std::unique_ptr<Tenure> tenure_;
  JournalFiles journal_;
  DiskBudget budget_;
  std::atomic<bool> was_disturbed_ = false;
  std::atomic<bool> can_announce_ = false;

  Remains remains_;
  std::optional<Manifest> journal_base_;
  std::vector<JournalRun> inherited_runs_;
  std::vector<std::string> inherited_files_;
  JournalFiles::List replaced_files_;  // Closing a large file takes a while, so a sweep does that.
};

}  // namespace seqfs
