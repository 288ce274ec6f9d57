#include "container/work/journal_files.h"

#include <algorithm>

namespace seqfs {

std::shared_ptr<Journal> JournalFiles::active() const {
  const std::lock_guard lock(mutex_);
  return active_;
}

JournalFiles::List JournalFiles::frozen() const {
  const std::lock_guard lock(mutex_);
  return frozen_;
}

JournalFiles::List JournalFiles::all() const {
  const std::lock_guard lock(mutex_);
  List files = frozen_;
  if (active_) files.push_back(active_);
  return files;
}

uint64_t JournalFiles::size() const {
  uint64_t size = 0;
  for (const auto& file : all()) size += file->size();
  return size;
}

bool JournalFiles::AreInPlace(Storage& storage) const {
  return std::ranges::all_of(all(), [&](const auto& file) { return file->IsInPlace(storage); });
}

void JournalFiles::Activate(std::shared_ptr<Journal> next) {
  const std::lock_guard lock(mutex_);
  if (active_) frozen_.push_back(std::move(active_));
  active_ = std::move(next);
}

JournalFiles::List JournalFiles::ReplaceFrozen(std::shared_ptr<Journal> first) {
  List replaced;
  {
    const std::lock_guard lock(mutex_);
    replaced.swap(frozen_);
    if (first) frozen_.push_back(std::move(first));
  }
  NoteFailures();
  return replaced;
}

void JournalFiles::Sync() {
  try {
    for (const auto& file : all()) file->Sync();
  } catch (const Error&) {
    NoteFailures();
    throw;
  }
}

void JournalFiles::NoteFailures() {
  const std::lock_guard lock(mutex_);
  has_failed_sync_ =
      std::ranges::any_of(frozen_, &Journal::has_failed) || (active_ && active_->has_failed());
}

}  // namespace seqfs
