#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "container/open/findings.h"
#include "container/snapshot/snapshot.h"

namespace seqfs {

// What is known to be wrong with an open container, and whether it may be changed. Thread-safe.
class Condition {
 public:
  // It only ever moves down this list.
  enum class State {
    kWritable,
    kReadOnly,
    kUnknown,  // A failure has left the state on disk unknown, until the container is next opened.
  };

  enum class OnFault {
    kLogAndStopWriting,
    kCollect,  // The caller reports the faults itself, and may be about to mend them.
  };

  Condition(std::string path, OnFault on_fault) : path_(std::move(path)), on_fault_(on_fault) {}

  [[nodiscard]] State state() const { return state_; }
  // Empty if it is writable.
  [[nodiscard]] std::string WhyReadOnly() const;
  void RefuseIfReadOnly() const;
  // Does nothing if `reason` is empty, or if there is one already.
  void StopWriting(const std::string& reason);
  void NoteUnknown(const std::string& reason);

  [[nodiscard]] Findings findings() const;
  // Replaces the findings, and reports those that are new.
  void Adopt(Findings findings);
  void AddFault(const std::string& fault);
  // Reports the bytes of the parts that hold no readable record.
  void NoteGaps(const Snapshot& snapshot) const;
  void NoteCommit();

 private:
  const std::string path_;
  const OnFault on_fault_;
  std::atomic<State> state_ = State::kWritable;

  mutable std::mutex mutex_;  // Guards both below.
  std::string why_read_only_;
  Findings findings_;
};

}  // namespace seqfs
