#pragma once

#include <absl/cleanup/cleanup.h>

#include <atomic>
#include <chrono>
#include <optional>
#include <thread>

#include "container/core/tree_reader.h"
#include "container/stage/file_stream.h"
#include "container/tree/editor.h"
#include "container/work/work_area.h"

namespace seqfs {

// Takes changes: it journals each one and applies it to the tree. It never waits for a fold or a
// commit, which work on changes that it has frozen. Thread-safe.
class TreeWriter {
 public:
  enum class State {
    kClosed,   // There is no active journal file. The next change has to have one started.
    kOpen,     // Changes go to the active journal file.
    kStoring,  // The same, while a fold or a commit stores the frozen changes before them.
  };

  // `fold_size` is as in OpenOptions.
  TreeWriter(TreeReader& reader, WorkArea& work, Condition& condition, uint64_t fold_size)
      : reader_(reader), work_(work), condition_(condition), fold_size_(fold_size) {}

  [[nodiscard]] State state() const { return state_; }
  // Whether enough has gathered to be worth a fold. Cheap.
  [[nodiscard]] bool is_fold_due() const { return is_fold_due_; }

  // Runs `action(Editor&)` alone. Until changes can be taken it calls `get_ready`, with no lock
  // held, which has to bring that about or throw.
  template <class Action>
  auto Edit(Action&& action, absl::FunctionRef<void()> get_ready) {
    std::chrono::microseconds pause{};
    const absl::Cleanup slow_down = [&] { std::this_thread::sleep_for(pause); };
    auto lock = LockWhenReady(get_ready);
    const uint64_t journal_size = editor_->journal().size();
    const absl::Cleanup note = [&] { pause = NoteEdit(journal_size); };
    return action(*editor_);
  }

  // A short cut for a batch, within Edit: stores a small, new, regular file straight in a staged
  // part, and returns its inode number. It takes `content` only then; a file whose key does not
  // follow the last one's has to be written as usual. `directory` is the node for the path's
  // directory.
  //
  // Until the next fold or commit the file cannot be seen, and the caller must neither use its name
  // nor move or remove its directory.
  std::optional<uint64_t> Stream(Editor& editor, NodeId directory, std::string_view path,
                                 Attributes attributes, std::string& content);

  // The rest needs the base lock.

  // Takes changes in the work area's active file. `last_serial` is the highest that it has given.
  void Open(Serial last_serial = kRootSerial);
  // Freezes the changes so far. Later ones go to `successor`; if that is null, it closes. If this
  // fails, it goes on as it was.
  void Freeze(const std::shared_ptr<Journal>& successor);
  // The same without a new file, if the active one has no changes. Returns whether that is so.
  bool FreezeIfUnchanged();
  // Closes if there has been no change since the last freeze. Returns whether it has.
  bool CloseIfUnchanged();
  // Drops a stream, and closes.
  void Close();
  // The fold or commit that followed the last freeze has ended, well or not.
  void NoteStoringEnded();
  // Tree::change_count at the last freeze.
  [[nodiscard]] uint64_t frozen_change_count() const { return frozen_change_count_; }

  // Makes the streamed files part of the base. A freeze has to follow, since a new directory does
  // not look for children there.
  void EndStream();
  // Streamed files exist nowhere else, so if there are any, the batch can no longer be committed.
  void AbandonStream();

 private:
  std::unique_lock<std::shared_mutex> LockWhenReady(absl::FunctionRef<void()> get_ready);
  // These need the tree's lock.
  void FreezeTree(std::unique_lock<std::shared_mutex> lock);
  void OpenLocked(Serial last_serial);
  void CloseLocked();
  void AbandonStreamLocked();
  // Returns for how long the caller is to be held up.
  std::chrono::microseconds NoteEdit(uint64_t journal_size_before);

  TreeReader& reader_;
  Tree& tree_ = reader_.unlocked_tree();
  WorkArea& work_;
  Condition& condition_;
  const uint64_t fold_size_;
  std::atomic<State> state_ = State::kClosed;
  std::atomic<bool> is_fold_due_ = false;
  uint64_t frozen_change_count_ = 0;  // Guarded by the base lock.

  // The tree's lock guards these.
  std::optional<Editor> editor_;
  std::optional<FileStream> stream_;
  uint64_t staged_size_ = 0;  // Of the parts that a fold could reclaim.
};

}  // namespace seqfs
